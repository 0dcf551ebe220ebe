"""The conservative rule, and the agreement on it of a team that shares out the features."""

from typing import Any

import numpy as np

from pleached.runtime.arrays import Array
from pleached.runtime.intrinsics import item, put
from pleached.runtime.jit import step
from pleached.trees.kernels.barrier import WorkerSlot, barrier, message_of, next_turn
from pleached.trees.kernels.histograms import NO_SPLIT

Offer = tuple[float, Any, Any]  # gain, feature, cut

_OFFER_WORDS = 3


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
