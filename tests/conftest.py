import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real data; tests that need it skip without it."""
    if not os.environ.get("HESCHL_DATA"):
        pytest.skip("HESCHL_DATA is not set")
    return Path(os.environ["HESCHL_DATA"]).resolve()
