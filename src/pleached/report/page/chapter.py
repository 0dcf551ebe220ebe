"""What one analysis puts on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pleached.report.charts.model import Chart
from pleached.report.charts.svg import to_svg
from pleached.report.text import Summary


@dataclass(frozen=True)
class Figure:
    """A chart with its words.

    Attributes:
        name: The stem of its file. It holds none of the user's text.
    """

    name: str
    title: str
    caption: str
    chart: Chart

    @property
    def file(self) -> str:
        return f"figures/{self.name}.svg"

    @cached_property
    def svg(self) -> str:
        return to_svg(self.chart, self.title)


@dataclass(frozen=True)
class Gallery:
    """Figures that are shown together, after a heading and a guide to reading them.

    One that `is_folded` shows only its heading until it is opened.
    """

    figures: Sequence[Figure]
    title: str = ""
    guide: str = ""
    is_folded: bool = False


@dataclass(frozen=True)
class Detail:
    """A sentence. It may start with a `subject`, which is set in bold."""

    text: str
    subject: str = ""


@dataclass(frozen=True)
class Chapter:
    """One answer, with the tables and figures behind it.

    Attributes:
        headline: The answer in one plain sentence, which opens the page with its `details`.
        is_finding: Whether that answer is more than "nothing".
    """

    title: str
    headline: str
    details: Sequence[Detail]
    summaries: Sequence[Summary]
    galleries: Sequence[Gallery]
    is_finding: bool


@dataclass(frozen=True)
class Method:
    """A paragraph for a paper, and the works that it cites."""

    text: str
    references: Sequence[str] = ()
