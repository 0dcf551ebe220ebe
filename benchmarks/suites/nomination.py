"""How often the bit-packed scan nominates a faint pair, beside a plain floating-point scan."""

from collections import Counter
from itertools import product
from math import comb, log

import numpy as np
from joblib import Parallel, delayed
from scipy.special import ndtri

from benchmarks.harness import print_table
from pleached.dataset.dependence import Dependence
from pleached.dataset.prepare import as_dataset
from pleached.glm.design import tensor
from pleached.interactions.columns.features import Features
from pleached.interactions.scales import default_scale, family_for
from pleached.interactions.scan.scanner import Scan
from pleached.interactions.search.candidates import CandidateGenerator, Sources
from pleached.interactions.search.problem import SearchProblem
from pleached.interactions.search.state import SearchState
from pleached.interactions.search.stepwise import ForwardPass, prune
from pleached.runtime.run import Run

# The effect, and the allele frequency that counts as rare: two rarer homozygotes never meet.
SHAPES = {
    "product": (lambda a, b: a * b, 0.08),
    "dominant": (lambda a, b: (a > 0) & (b > 0), 0.08),
    "recessive": (lambda a, b: (a == 2) & (b == 2), 0.27),
    "parity": (lambda a, b: (a + b) % 2, 0.08),
}
SHARES_OF_CASES = {"balanced": 0.5, "5% cases": 0.05, "numeric": None}
LINKED = 10


def simulate(n_people, n_snps, is_rare, share_of_cases, rng):
    """SNPs in linked blocks with 2% missing calls, main effects, covariates and four pairs."""
    members = LINKED * rng.choice(n_snps // LINKED, 18, replace=False)
    pairs = dict(zip(SHAPES, np.sort(members[:8].reshape(4, 2)).tolist(), strict=True))
    frequencies = np.repeat(rng.uniform(0.02, 0.5, n_snps // LINKED), LINKED)
    for shape, pair in pairs.items():
        frequencies[pair] = SHAPES[shape][1] if is_rare else 0.45
    calls = np.zeros((n_people, n_snps), np.int8)
    for _ in range(2):
        shared = rng.standard_normal((n_people, n_snps // LINKED), np.float32).repeat(LINKED, 1)
        calls += 0.9 * shared + 0.436 * rng.standard_normal(calls.shape, np.float32) < ndtri(
            frequencies
        )
    covariates = rng.normal(size=(n_people, 2))
    signal = covariates @ [0.6, 0.3] + calls[:, members[8:]] @ rng.normal(0, 0.2, 10)
    weight = share_of_cases * (1 - share_of_cases) if share_of_cases else 1
    for shape, (one, other) in pairs.items():
        effect = SHAPES[shape][0](calls[:, one], calls[:, other]).astype(float)
        mains = np.c_[np.eye(3)[calls[:, one]], np.eye(3)[calls[:, other]]]
        own = effect - mains @ np.linalg.lstsq(mains, effect)[0]
        signal += effect * np.sqrt(rng.uniform(35, 90) / (weight * own @ own))
    y = signal + (rng.logistic if share_of_cases else rng.normal)(size=n_people)
    calls[rng.random(calls.shape, np.float32) < 0.02] = -1
    y = (y > np.quantile(y, 1 - share_of_cases)).astype(int) if share_of_cases else y
    return as_dataset(np.where(calls < 0, np.nan, calls), y, covariates=covariates), pairs


def by_bits(state):
    strong, others, _ = CandidateGenerator(state, 2, Sources(trees=False), Run()).propose()
    return strong + others


def by_floats(state):
    """Matrix products of unrounded layers and residuals; the leaders then get their own spread."""
    features, width = state.problem.features, state.problem.features.n_searched
    (residual,) = Scan.scaled(state.model.residual)
    layers = features.layers(np.arange(width), 2, 6.0)
    bonus, matter = np.zeros(width), [index for index in state.mains if index < width]
    bonus[matter] = 2 * log(width / max(len(matter), 1))

    def evidence(squares):
        return np.max([squares[0], squares[3] - 3, sum(squares) - 8.4], axis=0)

    def leading(pairs, values, count):
        n_strong = np.sum(values > 2 * log(comb(width, 2)) + 6)
        return pairs[np.argsort(-values)[: np.clip(n_strong, count, 150)]]

    def normalised(pair):
        columns = tensor(list(layers[:, pair].swapaxes(0, 1)))
        spreads = columns**2 @ (residual**2 + 1 / len(residual)) / 2
        return evidence((columns @ residual) ** 2 / (spreads + 1e-20)) + bonus[pair].sum()

    squares = [((one * residual) @ other.T) ** 2 for one, other in product(layers, layers)]
    values = np.triu(evidence(squares) + np.add.outer(bonus, bonus), 1)
    pairs = leading(np.argwhere(values > 10), values[values > 10], 36)
    return list(map(tuple, leading(pairs, np.array([normalised(p) for p in pairs]), 12).tolist()))


SCANS = {"bits": by_bits, "floats": by_floats}


def trial(n_people, n_snps, alleles, outcome, seed, scans):
    """Counts by (kind of pair, what happened to it)."""
    rng = np.random.default_rng([seed, alleles == "rare", list(SHARES_OF_CASES).index(outcome)])
    dataset, pairs = simulate(n_people, n_snps, alleles == "rare", SHARES_OF_CASES[outcome], rng)
    family = family_for(dataset.outcome, default_scale(dataset.outcome))
    features = Features(dataset.features, dataset.covariates, family.y[-1], 1)
    state = SearchState(
        SearchProblem(features, family, Dependence.of(features.n_rows)), 0.05, 2, None
    )
    state.fit_main_effects()
    nominated = {name: set(scan(state)) for name, scan in scans.items()}
    ForwardPass(state, may_swap=True).consider(map(tuple, pairs.values()))
    prune(state)
    counts = Counter()
    for shape, pair in pairs.items():
        events = ["planted", *(name for name in scans if tuple(pair) in nominated[name])]
        if tuple(pair) in state.accepted:
            events += [f"{event}, confirmable" for event in events]
        counts.update(product([shape, f"{alleles} alleles", outcome, "all"], events))
    return counts


def main(people: int = 4000, snps: int = 2000, repeats: int = 20, jobs: int = -1):
    """A pair is confirmable if it passes, at the whole search's price, when handed to the test."""
    trials = product(["common", "rare"], SHARES_OF_CASES, range(repeats))
    counts = sum(Parallel(jobs)(delayed(trial)(people, snps, *t, SCANS) for t in trials), Counter())
    events = ["planted", *SCANS]
    events += [f"{event}, confirmable" for event in events]
    kinds = [*SHAPES, "common alleles", "rare alleles", *SHARES_OF_CASES, "all"]
    print_table(["Pairs", *events], ([k, *(counts[k, event] for event in events)] for k in kinds))
