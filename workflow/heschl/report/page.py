"""The building blocks of the report. All their text is plain; the page escapes it."""

from dataclasses import dataclass, field

import matplotlib.figure
import pandas as pd


@dataclass
class Paragraph:
    text: str
    warning: bool = False


@dataclass
class Heading:
    text: str


@dataclass
class Figure:
    """Shown in the page, and saved as figures/<name>.svg and .png."""

    name: str
    figure: matplotlib.figure.Figure
    caption: str


@dataclass
class Table:
    """Saved whole as tables/<name>.tsv. The page shows its first rows, floats to three digits."""

    name: str
    table: pd.DataFrame
    caption: str
    folded: bool = False
    """Shown only after a click on its caption."""
    bold_highest: bool = False
    """Set each numeric column's highest value in bold."""


@dataclass
class Explorer:
    """The interactive electrode table; `data` is what its script reads."""

    data: dict[str, object]


Block = Paragraph | Heading | Figure | Table | Explorer


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    """Plain sentences that open the page."""
    headlines: list[str] = field(default_factory=list)
    """One or two short lines for the terminal."""
    methods: list[str] = field(default_factory=list)
    """Paragraphs for the methods at the page's end."""
    references: list[str] = field(default_factory=list)
    simulated: str = ""
    """What is simulated, if anything, as a sentence for the banner at the top."""
