"""The conservative rule, and how the threads that grow one tree agree on it.

Each member of such a team grows the whole tree in arrays of its own, from its share of either the
features or the rows. The members take the same steps in the same order, and the only memory that
they share is a board of messages.
"""

from typing import Any, NamedTuple

import numpy as np

from pleached.runtime.arrays import Array, aligned_zeros
from pleached.runtime.intrinsics import item, load_acquire, put, store_release, yield_processor
from pleached.runtime.jit import step
from pleached.trees.kernels.criterion import NO_SPLIT

_PAGE_WORDS = 5000  # whole cache lines, and enough for a panel of tiles in one message
_SPINS_BEFORE_YIELDING = 2000
Offer = tuple[float, Any, Any]  # gain, feature, cut

_OFFER_WORDS = 3


class WorkerSlot(NamedTuple):
    """One member's place in a team.

    The board has two pages for each member, used in turn, so that one who is a step ahead does not
    overwrite what the others still read. A page is the turn's number and then a message.
    """

    shared_buffer: Array
    shared_floats: Array
    member: int
    n_members: int
    shares_rows: bool  # or else features


def make_slots(n_members: int, shares_rows: bool = False) -> list[WorkerSlot]:
    shared_buffer = aligned_zeros(2 * n_members * _PAGE_WORDS if n_members > 1 else 0, np.int64)
    floats = shared_buffer.view(np.float64)
    return [
        WorkerSlot(shared_buffer, floats, member, n_members, shares_rows)
        for member in range(n_members)
    ]


@step
def message_of(member: int, turn: int) -> int:
    """Where on the board it starts."""
    return (2 * member + (turn & 1)) * _PAGE_WORDS + 1


@step
def next_turn(slot: WorkerSlot) -> int:
    even, odd = message_of(slot.member, 0), message_of(slot.member, 1)
    return 1 + max(item(slot.shared_buffer, even - 1), item(slot.shared_buffer, odd - 1))


@step
def barrier(slot: WorkerSlot, turn: int) -> None:
    """Say that this member's message is written, and wait until everyone's is."""
    store_release(slot.shared_buffer, message_of(slot.member, turn) - 1, turn)
    for member in range(slot.n_members):
        spins = 0
        while load_acquire(slot.shared_buffer, message_of(member, turn) - 1) < turn:
            spins += 1
            if spins > _SPINS_BEFORE_YIELDING:
                yield_processor()


@step
def all_reduce(slot: WorkerSlot, sums: Array, start: int, stop: int) -> None:
    """Turn int64 sums over this member's rows into sums over the whole team's, in place."""
    while slot.shares_rows and start < stop:
        turn, length = next_turn(slot), min(stop - start, _PAGE_WORDS - 1)
        message = message_of(slot.member, turn)
        for word in range(length):
            put(slot.shared_buffer, message + word, item(sums, start + word))
        barrier(slot, turn)
        for member in range(slot.n_members):
            message = message_of(member, turn)
            for word in range(length if member != slot.member else 0):
                put(
                    sums,
                    start + word,
                    item(sums, start + word) + item(slot.shared_buffer, message + word),
                )
        start += length


@step
def all_reduce_scalar(slot: WorkerSlot, own: int) -> int:
    """`all_reduce`, for one number."""
    if not slot.shares_rows:
        return own
    turn, total = next_turn(slot), 0
    put(slot.shared_buffer, message_of(slot.member, turn), own)
    barrier(slot, turn)
    for member in range(slot.n_members):
        total += item(slot.shared_buffer, message_of(member, turn))
    return total


@step
def scramble(number: int) -> Any:
    """A non-negative hash (SplitMix64's), which stands in for a random draw."""
    bits = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(2))


@step
def _better(one: Offer, other: Offer, salt: int) -> Offer:
    """Ties fall at random, but in a way that does not depend on the order of comparison."""
    if one[0] == other[0]:
        return one if scramble(salt + one[1]) > scramble(salt + other[1]) else other
    return other if other[0] > one[0] else one


@step
def _post(shared_buffer: Array, start: int, offer: Offer) -> None:
    put(shared_buffer, start, offer[0])
    put(shared_buffer, start + 1, offer[1])
    put(shared_buffer, start + 2, offer[2])


@step
def _read(shared_buffer: Array, start: int) -> Offer:
    return (
        item(shared_buffer, start),
        int(item(shared_buffer, start + 1)),
        int(item(shared_buffer, start + 2)),
    )


@step
def _confer(slot: WorkerSlot, best: Offer, best_in_use: Offer, salt: int) -> tuple[Offer, Offer]:
    """The whole team's best offer, and its best by a feature in use."""
    shared_buffer, turn = slot.shared_floats, next_turn(slot)
    _post(shared_buffer, message_of(slot.member, turn), best)
    _post(shared_buffer, message_of(slot.member, turn) + _OFFER_WORDS, best_in_use)
    barrier(slot, turn)
    for member in range(slot.n_members):
        message = message_of(member, turn)
        best = _better(best, _read(shared_buffer, message), salt)
        best_in_use = _better(best_in_use, _read(shared_buffer, message + _OFFER_WORDS), salt)
    return best, best_in_use


@step
def choose(
    slot: WorkerSlot,
    features: Array,
    gains: Array,
    cuts: Array,
    in_use: Array,
    alpha: float,
    salt: int,
) -> Offer:
    """The best split, unless a feature in use reaches 1 − `alpha` of its gain."""
    best = best_in_use = (NO_SPLIT, 0, 0)
    for position in range(len(features)):
        gain, feature = gains[position], features[position]
        if gain >= best[0] and gain >= 0:
            best = _better(best, (gain, feature, np.int64(cuts[position])), salt)
        if item(in_use, feature) > 0 and gain >= best_in_use[0]:
            best_in_use = _better(best_in_use, (gain, feature, np.int64(cuts[position])), salt)
    if slot.n_members > 1 and not slot.shares_rows:
        best, best_in_use = _confer(slot, best, best_in_use, salt)
    return best_in_use if alpha >= 0 and best_in_use[0] >= best[0] * (1 - alpha) else best
