"""Stored results: NetCDF files that carry their provenance, and TSV tables."""

import json
from pathlib import Path

import pandas as pd
import xarray as xr
from pydantic_core import to_jsonable_python

from heschl import __version__
from heschl.errors import InputError
from heschl.io.atomic import atomic

FORMAT_VERSION = 2
LABELS = {
    *("subject", "recording", "condition", "electrode", "region", "features", "model"),
    *("added", "target", "trained_on", "tested_on", "feature", "part", "channels"),
}


def write_netcdf(dataset: xr.Dataset, path: Path | str, *, settings: object) -> None:
    """Write `dataset` with the settings that made it. Numbers without units get "1"."""
    dataset = dataset.copy().assign_attrs(
        settings=json.dumps(to_jsonable_python(settings), sort_keys=True),
        heschl_version=__version__,
        format_version=FORMAT_VERSION,
    )
    for variable in dataset.variables.values():
        variable.encoding = {}
        if variable.dtype.kind in "fiu":
            variable.attrs.setdefault("units", "1")
        elif variable.dtype.kind in "UO":
            # libnetcdf crashes on variable-length text in a file that is opened twice at once.
            variable.encoding = {"dtype": "S1"}
    with atomic(path) as partial:
        try:
            dataset.to_netcdf(partial, engine="netcdf4")
        except RuntimeError as error:  # all that HDF5 says of a full disk is "HDF error"
            raise InputError(
                f"{path}: could not be written ({error}). Check that the disk and your quota "
                "have room, then run `heschl resume`."
            ) from error


def open_netcdf(path: Path | str) -> xr.Dataset:
    """Open a result lazily; variables are read when they are used."""
    try:
        dataset = xr.open_dataset(
            path, engine="netcdf4", decode_times=False, decode_timedelta=False, cache=False
        )
    except OSError as error:
        raise InputError(f"{path}: cannot be read as NetCDF ({error.strerror}).") from error
    version = dataset.attrs.get("format_version")
    if version is None:
        raise InputError(f"{path}: not written by heschl. Name a file under results/.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: format {version} is newer than this heschl. Upgrade heschl.")
    for name, variable in dataset.variables.items():
        if variable.dtype.kind == "O" and name not in dataset.indexes:
            variable.values = variable.values.astype(str)
    return dataset


def _is_formula(cell: object) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))


def write_table(table: pd.DataFrame, path: Path | str) -> None:
    """Write a TSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = table.select_dtypes(exclude=["number", "bool"]).items()
    table = table.replace(
        {
            name: {text: f"'{text}" for text in column.unique() if _is_formula(text)}
            for name, column in texts
        }
    )
    with atomic(path) as partial:
        table.to_csv(partial, sep="\t", index=False, na_rep="n/a", float_format="%.8g")


def read_result_table(path: Path | str) -> pd.DataFrame:
    """A table that `write_table` wrote. Labels stay text, so that subject 01 is not 1."""
    columns = pd.read_csv(path, sep="\t", nrows=0).columns
    labels = [name for name in columns if name.removesuffix("_a").removesuffix("_b") in LABELS]
    missing = {name: ["n/a"] for name in columns if name not in labels}
    text = dict.fromkeys(labels, str)
    table = pd.read_csv(path, sep="\t", dtype=text, na_values=missing, keep_default_na=False)
    table[labels] = table[labels].replace(r"^'(\s*[=+\-@])", r"\1", regex=True)
    return table
