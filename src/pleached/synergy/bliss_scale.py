"""The same analysis in the form of a search for interactions, for `scale="bliss"`."""

from collections import defaultdict
from dataclasses import replace
from math import log10

import numpy as np

from pleached.dataset.dataset import Dataset
from pleached.dataset.outcome import Numeric
from pleached.interactions import questions
from pleached.interactions.results import Block, Estimate, GroupResult, Interactions, Wells
from pleached.interactions.scales import numbers_of
from pleached.runtime.errors import InputError
from pleached.runtime.run import Run
from pleached.synergy.analysis import Options, analyse_screen
from pleached.synergy.reading import dose_columns
from pleached.synergy.results import BlockResult, Surface
from pleached.synergy.scores import BEYOND_PARTS


def bliss_sections(
    dataset: Dataset, options: questions.Options, run: Run
) -> dict[str, Interactions | list[Block]]:
    """One search, or one for each level of the strata. The rate holds over all of them."""
    dataset = questions.with_exposure_searched(dataset, options.exposure)
    if dataset.covariates.n_columns:
        raise InputError(
            "The Bliss scale takes no covariates; analyse their levels apart with --by."
        )
    outcome = Numeric(dataset.outcome.name, numbers_of(dataset.outcome, "bliss"))
    screen = dose_columns(replace(dataset, outcome=outcome))
    asked = questions.asked_groups(screen.dataset, options)
    found = analyse_screen(
        screen,
        Options("bliss", options.fdr, options.max_order),
        run,
        n_surfaces=None,
        references=("bliss",),
        is_asked=lambda drugs: asked is None or drugs in asked,
    )
    blocks, reasons = defaultdict(list), defaultdict(list)
    for block, surface in zip(found.blocks, found.surfaces, strict=True):
        blocks[block.condition].append((block, surface))
    for each in found.left_out:
        reasons[each.condition].append(
            f"{' × '.join(map(str, each.drugs))} was left out, as {each.reason}"
        )
    question = "exposure" if options.exposure is not None else "search"

    def search(level: str | None) -> Interactions:
        here, left_out = blocks[level], reasons[level]
        reason = None
        if not here:
            reason = left_out.pop(0) if left_out else "no well holds two of the drugs"
        elif all(block.not_tested for block, _ in here):
            reason = here[0][0].not_tested
        groups = sorted(
            (_group(*each) for each in here),
            key=lambda g: (not g.confirmed, -(g.effect or 0) if g.confirmed else g.log10_p or 0),
        )
        return Interactions(
            options.method,
            "bliss",
            options.fdr,
            reason,
            tuple(groups),
            "candidates" if options.candidates is not None else question,
            wells=tuple(_wells(*each) for each in here),
            notes=(*found.notes, *screen.dataset.notes, *(f"{each}." for each in left_out)),
        )

    if dataset.strata is None:
        return {"interactions": search(None)}
    codes, levels = dataset.strata.column(0), dataset.strata.columns[0].levels
    sizes = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(levels)).tolist()
    pairs = zip(levels, sizes, strict=True)
    return {"blocks": [Block(level, size, search(level or None)) for level, size in pairs if size]}


def _group(block: BlockResult, surface: Surface) -> GroupResult:
    mean, excess = block.excess["bliss"] or 0.0, surface.excess["bliss"]
    own = surface.excess.get(BEYOND_PARTS, excess)
    inhibition = np.concatenate([[0], surface.observed, *(each.observed for each in surface.alone)])
    # Of three or four drugs, the direction is that of the part that was tested.
    sign = {"synergy": 1, "antagonism": -1}.get(block.direction or "")
    peak = int(np.nanargmax(sign * own) if sign else np.argmax(np.abs(excess)))
    where = " and ".join(
        f"{name} is {dose:g}" for name, dose in zip(block.drugs, surface.doses[peak], strict=True)
    )
    subject, size = (block.direction, own[peak]) if sign else ("the departure", excess[peak])
    low, high = block.intervals["bliss"] or (None, None)
    return GroupResult(
        block.drugs,
        len(block.drugs),
        block.confirmed,
        block.q_value,
        effect=min(float(np.nansum(own**2) / (inhibition.var() * len(inhibition))), 1.0),
        direction=block.direction,
        log10_p=None if block.p_value is None else log10(block.p_value),
        columns=block.drugs,
        estimate=Estimate(mean, low, high, "mean Bliss excess, in points of inhibition"),
        rule=f"{subject} is greatest when {where}: {size:+.0f} points",
    )


def _wells(block: BlockResult, surface: Surface) -> Wells:
    measures = surface.observed, surface.expected, surface.excess["bliss"]
    return Wells(
        block.drugs, surface.doses.tolist(), surface.replicates, *(m.tolist() for m in measures)
    )
