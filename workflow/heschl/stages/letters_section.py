"""Load the recognition branch's results for the report."""

import pandas as pd

from heschl.report import letters
from heschl.report.page import Section
from heschl.stages.letters_layout import ACCURACY, CATEGORIES, COCHLEAGRAMS, ROBUSTNESS, SCORES
from heschl.store import open_netcdf


def section() -> Section:
    accuracy = pd.read_csv(ACCURACY, sep="\t")
    protocol = accuracy["protocol"].min()  # `speakers`, unless there is only one
    return letters.section(
        accuracy,
        open_netcdf(SCORES.format(name=protocol)),
        *map(open_netcdf, (COCHLEAGRAMS, CATEGORIES, ROBUSTNESS)),
    )
