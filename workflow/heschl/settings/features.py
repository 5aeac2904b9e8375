"""How sounds become feature sets."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from heschl.settings.base import Listed, Lower, Number, Section, UserPath


def _set_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError("the name becomes a file name. Use only letters, digits, - and _.")
    return name


def _bare_path(value: Any) -> Any:
    return value if isinstance(value, dict | CustomSet) else {"path": value}


class CustomSet(Section):
    path: UserPath
    """An array, an annotation table, or a folder with one of these per stimulus."""
    rate: Annotated[Number, Field(gt=0)] | None = None
    """Rows per second of the arrays; empty: the rate of the responses."""
    columns: Annotated[tuple[Annotated[str, Lower], ...], Listed] | None = None
    """The tables' columns of labels and values to use; empty: all."""


class FeatureSettings(Section):
    compression: Annotated[Literal["cube-root", "none"], Lower] = "cube-root"
    """Applied to the spectrogram behind freq, smtm and envelope: cube-root, or none (the paper)."""
    custom: dict[
        Annotated[str, Lower, AfterValidator(_set_name)],
        Annotated[CustomSet, BeforeValidator(_bare_path)],
    ] = {}
    """Feature sets of your own, as `name: path` to arrays or annotation tables."""
