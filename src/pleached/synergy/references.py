"""What each reference model expects of a mixture, and how that moves with its inputs.

The inputs are the single-drug wells and the untreated ones. Each in turn is moved up and down by
two standard errors, and everything is worked out again, the curves too. Unlike a derivative, that
sees the corner in a minimum, and a slope that the doses do not pin down.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from math import factorial, prod

import numpy as np

from pleached.runtime.arrays import Floats
from pleached.synergy.blocks import Stack
from pleached.synergy.curves import fit_hill, hill
from pleached.synergy.kernels import loewe_survival
from pleached.synergy.noise import Noise

Drugs = tuple[int, ...]

STEP = 2.0
_MAX_BASELINE_STEP = 0.5


class Variants:
    """A stack as it was measured (variant 0), and with input i moved (variants 2i + 1, 2i + 2).

    Surfaces are survivals of the shape (blocks, variants, doses of each drug).

    Attributes:
        rescaling: (blocks, variants) the factor that moving the untreated wells puts on all others.
        single_variances: For each drug, of its own wells, the untreated wells' error included.
    """

    def __init__(self, stack: Stack, noise: Noise) -> None:
        self.stack = stack
        n_blocks, signs = len(stack.numbers), np.array([1, -1])
        untreated = noise.variance(stack.numbers, np.ones(n_blocks))

        def rescaling(counts: Floats) -> Floats:
            step = np.minimum(STEP * np.sqrt(untreated / counts), _MAX_BASELINE_STEP)
            return 1 + step[:, None] * signs

        baseline_counts = stack.untreated_counts
        shared = rescaling(baseline_counts)
        # Each drug has its own few variants: none moved, the baseline, and then its own inputs.
        self._alone: list[Floats] = []
        self.single_variances: list[Floats] = []
        for drug in stack.drugs:
            survival, other = stack.alone(stack.survival, drug), stack.other_baselines[:, drug]
            variances = noise.variance(stack.numbers, survival) / stack.alone(stack.counts, drug)
            moves = np.kron(np.eye(survival.shape[1]), signs[:, None])
            factors = [np.ones((n_blocks, 1)), np.where(np.isinf(other)[:, None], shared, 1)]
            factors += [rescaling(other)] if np.isfinite(other).any() else []
            rescaled = survival[:, None] * np.hstack(factors)[..., None]
            moved = survival[:, None] + STEP * np.sqrt(variances)[:, None] * moves
            self._alone.append(np.concatenate([rescaled, moved], axis=1))
            of_baseline = untreated / np.where(np.isinf(other), baseline_counts, other)
            self.single_variances.append(variances + survival**2 * of_baseline[:, None])
        owners = np.repeat(stack.drugs, [each.shape[1] - 3 for each in self._alone])
        self._places = np.zeros((len(stack.drugs), 3 + len(owners)), np.intp)
        self._places[:, :3] = range(3)
        for drug, alone in enumerate(self._alone):
            self._places[drug, 3:][owners == drug] = range(3, alone.shape[1])
        self.rescaling = np.c_[np.ones(n_blocks), shared, np.ones((n_blocks, len(owners)))]

    def _spread(self, drug: int, values: Floats) -> Floats:
        """A drug's (blocks, its variants, doses) as a surface."""
        mixed = values[:, self._places[drug], : self.stack.n_mixed[drug]]
        return np.expand_dims(mixed, [2 + other for other in self.stack.drugs if other != drug])

    def measured(self, drugs: Sequence[int]) -> Floats:
        """The wells that hold just these drugs."""
        if len(drugs) == 1:
            return self._spread(drugs[0], self._alone[drugs[0]])
        rescaling = np.expand_dims(self.rescaling, [2 + drug for drug in self.stack.drugs])
        return self.stack.part(self.stack.survival, drugs)[:, None] * rescaling

    @cached_property
    def curves(self) -> list[Floats]:
        """For each drug, (blocks, its variants, 3)."""
        stack = self.stack
        return [
            fit_hill(stack.doses[drug][:, None], alone, stack.alone(stack.counts, drug)[:, None])
            for drug, alone in enumerate(self._alone)
        ]

    @cached_property
    def _fitted(self) -> list[Floats]:
        return [
            self._spread(drug, hill(curves, self.stack.doses[drug][:, None]))
            for drug, curves in enumerate(self.curves)
        ]

    @cached_property
    def well_doses(self) -> Floats:
        """(blocks, mixtures, drugs)"""
        places = np.indices(self.stack.n_mixed).reshape(len(self.stack.drugs), -1)
        return np.stack([d[:, p] for d, p in zip(self.stack.doses, places, strict=True)], axis=2)

    def expected(self, reference: str) -> Floats:
        singles = [self.measured([drug]) for drug in self.stack.drugs]
        match reference:
            case "bliss":
                return reduce(np.multiply, singles)
            case "hsa":
                return reduce(np.minimum, singles)
            case "zip":
                return reduce(np.multiply, self._fitted)
        curves = np.stack([c[:, p] for c, p in zip(self.curves, self._places, strict=True)], axis=2)
        survival = np.empty((*curves.shape[:2], prod(self.stack.n_mixed)))
        log_doses = np.ascontiguousarray(np.log(self.well_doses))
        loewe_survival(np.ascontiguousarray(curves), log_doses, survival)
        return survival.reshape(*curves.shape[:2], *self.stack.n_mixed)

    def smoothed(self) -> Floats:
        """(blocks, doses of each drug): the mixtures as ZIP sees them (Yadav et al. 2015).

        Along each drug's doses a curve is fitted, which starts from what the other drugs leave.
        The curves through a well are averaged.
        """
        stack, total = self.stack, np.zeros(())
        for drug in stack.drugs:
            others = [other for other in stack.drugs if other != drug]
            top = reduce(np.multiply, (self._fitted[other][:, 0] for other in others))
            if len(others) > 1:
                together = stack.part(stack.survival, others)
                top = np.where(np.isnan(together), top, together)
            survival, counts, top = (
                np.moveaxis(each, drug + 1, -1)
                for each in (
                    *(stack.part(a, stack.drugs) for a in (stack.survival, stack.counts)),
                    top,
                )
            )
            doses = np.expand_dims(stack.doses[drug], list(range(1, len(others) + 1)))
            doses = doses[..., : stack.n_mixed[drug]]
            curves = fit_hill(doses, survival, counts, top[..., 0])
            total = total + np.moveaxis(hill(curves, doses, top[..., 0]), -1, drug + 1)
        return total / len(stack.drugs)

    def beyond_parts(self) -> tuple[Floats, dict[Drugs, Floats]]:
        """The excess that no smaller combination accounts for, and its slope in their wells.

        It is minus the joint cumulant of survival, which is 0 whenever the drugs fall into two
        independent sets. For three drugs: ab·c + ac·b + bc·a − 2·a·b·c − abc.
        """
        excess = np.zeros(())
        slopes: dict[Drugs, Floats] = {}
        for partition in _partitions(tuple(self.stack.drugs)):
            weight = (-1) ** len(partition) * factorial(len(partition) - 1)
            parts = {drugs: self.measured(drugs) for drugs in partition}
            excess = excess + weight * reduce(np.multiply, parts.values())
            for drugs in (drugs for drugs in partition if len(drugs) > 1):
                others = (part[:, 0] for other, part in parts.items() if other != drugs)
                slopes[drugs] = slopes.get(drugs, 0) + reduce(np.multiply, others, np.array(weight))
        return excess, slopes


def _partitions(drugs: Drugs) -> Iterator[list[Drugs]]:
    if len(drugs) == 1:
        yield [drugs]
        return
    for rest in _partitions(drugs[1:]):
        yield [drugs[:1], *rest]
        for place, part in enumerate(rest):
            yield [*rest[:place], (drugs[0], *part), *rest[place + 1 :]]
