"""How scores are tested and compared."""

from heschl.settings.base import Section


class StatisticsSettings(Section):
    alpha: float = 0.001
    """The significance level, after correction for the number of electrodes."""
