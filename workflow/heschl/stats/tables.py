"""All the tables of an encoding study, from its tested scores."""

import pandas as pd
import xarray as xr

from heschl.stats.causes import cause_table
from heschl.stats.electrodes import coverage_table, score_table
from heschl.stats.paired import Subjects, model_table, paired_table
from heschl.stats.paper import paper_tables


def all_tables(scores: xr.Dataset, alpha: float) -> dict[str, pd.DataFrame]:
    subjects = Subjects(scores)
    anova, hsd = paper_tables(scores)
    return {
        "scores": score_table(scores),
        "anova": anova,
        "hsd": hsd,
        "coverage": coverage_table(scores, alpha),
        "paired": paired_table(scores, subjects),
        "models": model_table(scores, subjects),
        "causes": cause_table(scores),
    }
