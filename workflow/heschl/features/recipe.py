"""What a feature module is told. See registry.py for the functions that it defines."""

from pydantic import BaseModel

from heschl.settings.features import FeatureSettings


class Recipe(BaseModel, frozen=True):
    """All that a feature set depends on. A features file keeps it as its `settings`."""

    name: str
    module: str
    rate: float
    """Frames per second."""
    extraction: FeatureSettings = FeatureSettings()
    seed: int = 0
