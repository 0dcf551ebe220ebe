"""How the threads that grow one tree tell each other what they found.

Each member of such a team grows the whole tree in arrays of its own, from its share of either the
features or the rows. The members take the same steps in the same order, and the only memory that
they share is a board of messages.
"""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Array, aligned_zeros
from pleached.runtime.intrinsics import item, load_acquire, put, store_release, yield_processor
from pleached.runtime.jit import step

_PAGE_WORDS = 5000  # whole cache lines, and enough for a panel of tiles in one message
_SPINS_BEFORE_YIELDING = 2000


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
