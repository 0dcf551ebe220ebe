"""A team of threads that grows one tree, each member with its share of the features or rows."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from pleached.runtime.threads import Answer, even_ranges, worthwhile_threads
from pleached.trees.kernels.choosing import WorkerSlot, make_slots
from pleached.trees.kernels.layout import BinCodes

Team = list[tuple[WorkerSlot, range]]  # each member's seat, and the features that it searches

# A member of a team waits for the others at every node, so it needs this much work.
_FEATURES_PER_MEMBER = 4
_VALUES_PER_MEMBER = 100_000
# Differentiating, dividing and updating a row takes as long as counting this many features of it.
_ROW_WORK_IN_FEATURES = 16
# A call to a kernel cannot be interrupted, so it is given about a second's work at most.
_VALUES_PER_CALL = 100_000_000
_NODES_PER_CALL = 1 << 16


def feature_team(codes: BinCodes, n_jobs: int | None) -> Team:
    """Members that each search some features, and all repeat the work that is done on rows."""
    n_features = len(codes.by_column)
    most = min(n_features // _FEATURES_PER_MEMBER, codes.by_row.size // _VALUES_PER_MEMBER)
    shares = even_ranges(n_features, worthwhile_threads(n_jobs, most))
    return list(zip(make_slots(len(shares)), shares, strict=True))


def quickest_team(codes: BinCodes, max_nodes: int, n_jobs: int | None) -> Team:
    """A team that shares out the rows if the table is tall, and otherwise the features.

    Only sums of integers are the same however the rows are shared, so this is for boosting.
    """
    (n_rows, n_features), by_features = codes.by_row.shape, feature_team(codes, n_jobs)
    # Each of k members counts 1/k of the rows, but adds up all k members' histograms.
    most = math.isqrt(n_rows // (max_nodes * int(codes.n_bins.max())))
    n_members = worthwhile_threads(n_jobs, min(most, codes.by_row.size // _VALUES_PER_MEMBER))
    work_by_rows = (_ROW_WORK_IN_FEATURES + n_features) / n_members
    if work_by_rows >= _ROW_WORK_IN_FEATURES + n_features / len(by_features):
        return by_features
    return [(slot, range(n_features)) for slot in make_slots(n_members, shares_rows=True)]


def trees_per_call(codes: BinCodes, max_nodes: int) -> int:
    return max(min(_VALUES_PER_CALL // codes.by_row.size, _NODES_PER_CALL // max_nodes), 1)


def run_together(members: Sequence[Callable[[], Answer]]) -> Answer:
    """Run a team's members, which all answer alike.

    They wait for each other, so they start all or none, and must not fail on the way: whatever
    they need is allocated beforehand.
    """
    if len(members) == 1:
        return members[0]()
    gate = Barrier(len(members))

    def work(member: Callable[[], Answer]) -> Answer:
        gate.wait()
        return member()

    with ThreadPoolExecutor(len(members)) as all_reduce:
        try:
            answer, *_ = all_reduce.map(work, members)
            return answer
        finally:
            gate.abort()
