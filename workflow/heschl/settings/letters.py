"""The recognition branch."""

from heschl.settings.base import Section, UserPath


class LetterSettings(Section):
    corpus: UserPath | None = None
    """A folder in ISOLET's naming, or a table of path, label, speaker."""
