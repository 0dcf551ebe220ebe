"""A whole screen: assemble its blocks, learn the noise, score them, and confirm at one rate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import exp, isfinite, isnan
from typing import Any

import numpy as np

from pleached.interactions.questions import check_fdr, check_max_order
from pleached.interactions.search.state import q_values
from pleached.runtime.arrays import Floats
from pleached.runtime.errors import InputError, unknown_name
from pleached.runtime.run import Run, one_blas_thread
from pleached.synergy.assembly import Assembly, assemble
from pleached.synergy.blocks import Combination, Stack
from pleached.synergy.noise import crediting_copies, estimate_noise
from pleached.synergy.regions import regions_of
from pleached.synergy.results import (
    BlockResult,
    Curve,
    LeftOutBlock,
    Region,
    SingleDrug,
    Surface,
    Synergy,
)
from pleached.synergy.scores import BEYOND_PARTS, ON_CURVES, REFERENCES, Scores, score
from pleached.synergy.screen import Screen
from pleached.synergy.wells import MAX_DRUGS, READOUTS, gather_wells

_DIRECTIONS = ("synergy", "antagonism")
_DECIMALS = 4


@dataclass(frozen=True)
class Options:
    """The arguments of `find_synergy`, which describes them."""

    reference: str = "bliss"
    fdr: float = 0.05
    max_order: int = MAX_DRUGS
    readout: str | None = None
    untreated: float | None = None

    def __post_init__(self) -> None:
        if self.reference not in REFERENCES:
            raise unknown_name("reference model", self.reference, REFERENCES)
        if self.readout not in (None, *READOUTS):
            raise unknown_name("readout", self.readout, READOUTS)
        check_fdr(self.fdr)
        check_max_order(self.max_order)
        if self.untreated is not None and not isfinite(self.untreated):
            raise InputError(f"The untreated level must be a number, not {self.untreated}.")


def analyse_screen(
    screen: Screen,
    options: Options,
    run: Run,
    *,
    n_surfaces: int | None,
    references: tuple[str, ...] = REFERENCES,
    is_asked: Callable[[tuple[int, ...]], bool] = lambda drugs: True,
) -> Synergy:
    """Test every combination that `is_asked`, and keep the wells of the first `n_surfaces`."""
    run.progress("Gathering the blocks")
    wells = gather_wells(screen, options.readout, options.untreated)
    assembly = assemble(screen, wells, lambda d: len(d) <= options.max_order and is_asked(d))
    stacks, n_blocks = assembly.stacks(), len(assembly.blocks)
    with one_blas_thread():
        run.progress("Estimating the noise")
        noise = estimate_noise(wells, assembly.owners, stacks, n_blocks)
        stacks = crediting_copies(stacks, noise)
        scoring = partial(score, noise=noise, reference=options.reference, references=references)
        scores = run.map("Scoring the blocks", scoring, stacks)
    p_values = np.full(n_blocks, np.nan)
    for stack, each in zip(stacks, scores, strict=True):
        p_values[stack.numbers] = each.test.p_values
    q, is_tested = p_values.copy(), ~np.isnan(p_values)
    q[is_tested] = q_values(np.log(p_values[is_tested] * is_tested.sum()).tolist())
    threshold = options.fdr * (q <= options.fdr).sum() / max(is_tested.sum(), 1)
    describer = _Describer(screen, assembly, options, q, threshold)
    found = [
        (describer.block(stack, each, place), number, (stack, each, place))
        for stack, each in zip(stacks, scores, strict=True)
        for place, number in enumerate(stack.numbers.tolist())
    ]
    found.sort(key=lambda entry: (*_rank(entry[0], options.reference), entry[1]))
    typical = noise.variance(np.flatnonzero(~np.isnan(noise.df)), np.ones(1))
    return Synergy(
        options.reference,
        options.fdr,
        wells.readout,
        tuple(block for block, *_ in found),
        tuple(LeftOutBlock(**describer.names(each), reason=why) for each, why in assembly.left_out),
        tuple(_surface(*where, options.reference) for *_, where in found[:n_surfaces]),
        100 * float(np.sqrt(np.median(typical))) if len(typical) else None,
        (*wells.notes, *_notes(assembly)),
    )


def _rank(block: BlockResult, reference: str) -> tuple[int, float]:
    if not block.confirmed:
        return 3, 2.0 if block.p_value is None else block.p_value
    size = block.excess.get(BEYOND_PARTS, block.excess[reference]) or 0.0
    if block.direction == "antagonism":
        return 2, size
    return (0, -size) if block.direction == "synergy" else (1, -block.regions[0].excess)


def _notes(assembly: Assembly) -> Iterator[str]:
    if assembly.n_unmatched:
        yield (
            "Mixtures with a dose that was not measured alone were left out: "
            f"{assembly.n_unmatched:,}."
        )
    if n_blocks := sum(isfinite(min(block.other_baselines)) for block in assembly.blocks):
        yield (
            f"Blocks that use single-drug wells from elsewhere in their cell line: {n_blocks:,}. "
            "Their test assumes that a drug is as potent there."
        )


class _Describer:
    """Turns the scores into records, in the user's names and in points of inhibition."""

    def __init__(
        self, screen: Screen, assembly: Assembly, options: Options, q: Floats, threshold: float
    ) -> None:
        self._screen, self._blocks, self._options = screen, assembly.blocks, options
        self._q, self._threshold = q.tolist(), threshold
        everything = [*(b.combination for b in assembly.blocks), *(c for c, _ in assembly.left_out)]
        rows = sorted(combination.row for combination in everything)
        self._numbers = {row: number for number, row in enumerate(rows, start=1)}

    def names(self, combination: Combination) -> dict[str, Any]:
        labels = dict.fromkeys(("block", "cell_line", "plate", "condition")) | {
            role: each.levels[each.codes[combination.row]] or None
            for role, each in self._screen.labels.items()
        }
        return labels | {
            "block": labels["block"] or str(self._numbers[combination.row]),
            "drugs": tuple(self._screen.drugs[drug].name for drug in combination.drugs),
        }

    def block(self, stack: Stack, scores: Scores, place: int) -> BlockResult:
        number = stack.numbers[place]
        combination, q = self._blocks[number].combination, self._q[number]
        excess: dict[str, float | None] = dict.fromkeys(REFERENCES)
        intervals: dict[str, tuple[float, float] | None] = dict.fromkeys(REFERENCES)
        for name, values in scores.excess.items():
            mean, low, high = (100 * value for value in values[place].tolist())
            excess[name] = None if isnan(mean) else mean
            intervals[name] = None if isnan(low) else (low, high)
        fitted = [] if scores.curves is None else scores.curves[place].tolist()
        curves = tuple(
            Curve(exp(centre), exp(log_slope), 100 * (1 - bottom), not misfit)
            for (bottom, centre, log_slope), misfit in zip(
                fitted, scores.misfits[place].tolist(), strict=False
            )
        )
        regions = tuple(self._regions(stack, scores, place)) if q <= self._options.fdr else ()
        return BlockResult(
            **self.names(combination),
            units=tuple(self._screen.drugs[drug].unit for drug in combination.drugs),
            confirmed=bool(regions),
            q_value=None if isnan(q) else q,
            p_value=None if isnan(q) else float(scores.test.p_values[place]),
            direction=None if not regions else "mixed" if regions[1:] else regions[0].direction,
            excess=excess,
            intervals=intervals,
            regions=regions,
            curves=curves,
            n_wells=int(np.isfinite(scores.by_well["bliss"][place]).sum()),
            not_tested=self._obstacle(excess, curves) if isnan(q) else None,
        )

    def _regions(self, stack: Stack, scores: Scores, place: int) -> Iterator[Region]:
        """The clearer direction, and the other too if it would have been confirmed by itself."""
        one_way, regions = scores.test.one_way[place], regions_of(stack.n_mixed)[0]
        for way, direction in enumerate(_DIRECTIONS):
            if one_way[way] <= self._threshold or way == one_way.argmin():
                ranges = regions[scores.test.best_regions[place, way]]
                doses = [
                    (float(line[place, span[0]]), float(line[place, span[-1]]))
                    for line, span in zip(stack.doses, ranges, strict=True)
                ]
                yield Region(direction, doses, 100 * float(scores.test.best_excess[place, way]))

    def _obstacle(self, excess: dict[str, float | None], curves: Sequence[Curve]) -> str:
        if self._options.reference in ON_CURVES:
            if not curves:
                return "a drug has fewer than three doses alone, too few for a curve"
            if not all(curve.fits for curve in curves):
                return "a single-drug curve does not fit"
        if excess.get(BEYOND_PARTS, 0) is None:
            return "its smaller combinations were not measured"
        return "too few wells to tell an excess from noise"


def _surface(stack: Stack, scores: Scores, place: int, reference: str) -> Surface:
    def points(shares: Floats) -> Floats:
        return np.round(100 * shares, _DECIMALS)

    counts = stack.part(stack.counts, stack.drugs)[place].ravel()
    is_known = counts > 0
    expected = scores.expected.get(reference, scores.expected["bliss"])
    return Surface(
        scores.well_doses[place, is_known],
        counts[is_known].astype(int).tolist(),
        points(1 - stack.part(stack.survival, stack.drugs)[place].ravel()[is_known]),
        points(1 - expected[place, is_known]),
        {name: points(values[place, is_known]) for name, values in scores.by_well.items()},
        [
            SingleDrug(doses[place], points(1 - stack.alone(stack.survival, drug)[place]))
            for drug, doses in enumerate(stack.doses)
        ],
    )
