"""How sounds become feature sets."""

from heschl.settings.base import Section, UserPath


class FeatureSettings(Section):
    custom: dict[str, UserPath] = {}
    """Feature sets of your own, by name: arrays or annotation tables."""
