"""How the threads that grow one tree tell each other what they found.

Each member of such a team grows the whole tree in arrays of its own, from its share of either the
features or the rows. The members take the same steps in the same order, and the only memory that
they share is a board of messages.
"""

from typing import NamedTuple

import numpy as np

from pleached.runtime.arrays import Array, aligned_zeros
from pleached.runtime.intrinsics import item, observe, publish, put, yield_processor
from pleached.runtime.jit import step

_PAGE_WORDS = 5000  # whole cache lines, and enough for a panel of tiles in one message
_SPINS_BEFORE_YIELDING = 2000


class Seat(NamedTuple):
    """One member's place in a team.

    The board has two pages for each member, used in turn, so that one who is a step ahead does not
    overwrite what the others still read. A page is the turn's number and then a message.
    """

    board: Array
    board_as_floats: Array
    member: int
    n_members: int
    shares_rows: bool  # or else features


def make_seats(n_members: int, shares_rows: bool = False) -> list[Seat]:
    board = aligned_zeros(2 * n_members * _PAGE_WORDS if n_members > 1 else 0, np.int64)
    floats = board.view(np.float64)
    return [Seat(board, floats, member, n_members, shares_rows) for member in range(n_members)]


@step
def message_of(member: int, turn: int) -> int:
    """Where on the board it starts."""
    return (2 * member + (turn & 1)) * _PAGE_WORDS + 1


@step
def next_turn(seat: Seat) -> int:
    even, odd = message_of(seat.member, 0), message_of(seat.member, 1)
    return 1 + max(item(seat.board, even - 1), item(seat.board, odd - 1))


@step
def meet(seat: Seat, turn: int) -> None:
    """Say that this member's message is written, and wait until everyone's is."""
    publish(seat.board, message_of(seat.member, turn) - 1, turn)
    for member in range(seat.n_members):
        spins = 0
        while observe(seat.board, message_of(member, turn) - 1) < turn:
            spins += 1
            if spins > _SPINS_BEFORE_YIELDING:
                yield_processor()


@step
def pool(seat: Seat, sums: Array, start: int, stop: int) -> None:
    """Turn int64 sums over this member's rows into sums over the whole team's, in place."""
    while seat.shares_rows and start < stop:
        turn, length = next_turn(seat), min(stop - start, _PAGE_WORDS - 1)
        message = message_of(seat.member, turn)
        for word in range(length):
            put(seat.board, message + word, item(sums, start + word))
        meet(seat, turn)
        for member in range(seat.n_members):
            message = message_of(member, turn)
            for word in range(length if member != seat.member else 0):
                put(sums, start + word, item(sums, start + word) + item(seat.board, message + word))
        start += length


@step
def pooled(seat: Seat, own: int) -> int:
    """`pool`, for one number."""
    if not seat.shares_rows:
        return own
    turn, total = next_turn(seat), 0
    put(seat.board, message_of(seat.member, turn), own)
    meet(seat, turn)
    for member in range(seat.n_members):
        total += item(seat.board, message_of(member, turn))
    return total
