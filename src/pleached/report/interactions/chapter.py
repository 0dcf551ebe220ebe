"""What the chapter on a search for interactions holds, whichever kind of search it was."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pleached.report.charts.axes import widest
from pleached.report.charts.model import Chart
from pleached.report.document import Document
from pleached.report.interactions.cells import LABEL_ROOM, CellGrid, cells_chart, is_ranges
from pleached.report.interactions.figures import legible, network_chart
from pleached.report.interactions.summary import (
    ORDER_NAMES,
    Record,
    Section,
    estimate_text,
    folded_by_scale,
    gathered,
    is_estimable,
    measure_of,
    name_of,
)
from pleached.report.page.chapter import Chapter, Detail, Figure, Gallery
from pleached.report.text import Summary, percent

# With these, the page stays small however many blocks and groups there are.
_MAX_PICTURES = 24
_MAX_LISTED = 240
_MAX_LISTED_IN_A_BLOCK = 30
_MAX_IN_THE_OPENING = 3


@dataclass(frozen=True)
class Search(ABC):
    """One search's part of the page.

    Attributes:
        number, level: Of its block; the level is `None` if there are no blocks.
        figures: The stored aggregates that its figures are drawn from.
        summary: What the terminal shows of it.
    """

    document: Document
    number: int
    level: str | None
    section: Section
    figures: Record
    summary: Summary

    @cached_property
    def confirmed(self) -> list[Record]:
        return [group for group in self.section["groups"] if group["confirmed"]]

    @cached_property
    def leading(self) -> list[Record]:
        """The confirmed groups, less those that one sentence on the scale replaces."""
        folded = folded_by_scale(self.confirmed)
        return [group for group in self.confirmed if group not in folded]

    @property
    def _rate(self) -> str:
        return f"at a false discovery rate of {100 * self.section['fdr']:g}%"

    @property
    def _reach(self) -> list[Record]:
        return [each for each in self.section["searched"] if each["detectable"] is not None]

    def chapter(self, n_blocks: int) -> Chapter:
        """`n_blocks` chapters share the page's room for rows and pictures."""
        title = "Features that act together"
        if self.level is not None:
            title += f" where {self.document['settings']['by']} is {self.level}"
        n_details = _MAX_IN_THE_OPENING if n_blocks <= _MAX_IN_THE_OPENING else 1
        leaders = [group for group, _ in gathered(self.leading)[:n_details]]
        details = [Detail(self._detail(group), name_of(group)) for group in leaders]
        reason = self.section["not_tested"]
        return Chapter(
            title,
            f"Not tested: {reason}." if reason else self._headline(),
            details if self.confirmed or reason else [self._caution()],
            [
                self._table(min(_MAX_LISTED_IN_A_BLOCK, _MAX_LISTED // n_blocks)),
                *self._tables(n_blocks),
            ],
            [Gallery(list(self._overview())), self._pictures(_MAX_PICTURES // n_blocks)],
            is_finding=bool(self.confirmed),
        )

    @abstractmethod
    def _headline(self) -> str: ...

    @abstractmethod
    def _detail(self, group: Record) -> str:
        """The rest of a sentence that starts with the group's name."""

    def _tables(self, n_blocks: int) -> Iterator[Summary]:
        return iter(())

    def _overview(self) -> Iterator[Figure]:
        return iter(())

    def _pictures(self, most: int) -> Gallery:
        return Gallery([])

    def _table(self, most: int) -> Summary:
        return replace(self.summary, title="")

    def _caution(self) -> Detail:
        """What finding nothing does not mean."""
        text = "That does not show that there is none."
        if searched := self._reach:
            share, measure = percent(searched[0]["detectable"]), measure_of(self.section)
            text += (
                f" With these data, {ORDER_NAMES[searched[0]['order']]} may be missed unless "
                f"they explain about {share} of the {measure}."
            )
        return Detail(text)

    def _figure(self, name: str, title: str, caption: str, chart: Chart) -> Figure:
        name = name if self.level is None else f"block-{self.number}-{name}"
        return Figure(name, title, caption, chart)

    def _network(self) -> Iterator[Figure]:
        if shown := legible(self.leading or self.confirmed):
            caption = "A line joins a pair, and a star a larger group. Thicker is stronger."
            if any(group["explained_by_scale"] for group in shown):
                caption += " Dashed groups could also be read as one curve in an additive score."
            if len(shown) < len(self.confirmed):
                caption += f" The leading {len(shown)} of {len(self.confirmed):,} are shown."
            yield self._figure("network", "The network", caption, network_chart(shown))

    def _gallery(self, grids: Mapping[tuple[str, ...], CellGrid], guide: str) -> Gallery:
        groups = {tuple(group["features"]): group for group in self.section["groups"]}
        figures = []
        for number, (features, grid) in enumerate(grids.items(), start=1):
            group = groups[features]
            caption = _caption(group, self.section) + _long_labels(grid)
            figures.append(
                self._figure(f"group-{number}", name_of(group), caption, cells_chart(grid))
            )
        return Gallery(figures, "The data beside what additivity predicts", guide)


def _caption(group: Record, section: Record) -> str:
    estimate = group["estimate"]
    caption = f"{'Confirmed' if group['confirmed'] else 'Not confirmed'}: {group['rule']}."
    if not is_estimable(estimate, section):
        return caption
    return f"{caption} The {estimate['meaning']}: {estimate_text(estimate, section)}."


def _long_labels(grid: CellGrid) -> str:
    """In full, the names of any member's parts that the picture has to shorten."""
    return "".join(
        f" The parts of {name}, in order: {'; '.join(labels)}."
        for name, labels in zip(grid.names, grid.labels, strict=True)
        if widest(labels) > LABEL_ROOM and not is_ranges(labels)
    )
