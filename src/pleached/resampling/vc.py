"""How far the apparent error can be from the true one, for any member of a family."""

from math import exp, log

from pleached.runtime.errors import InputError


def vc_bound(n: int, vc_dimension: int, epsilon: float) -> float:
    """Vapnik and Chervonenkis's bound on the chance that some member's errors differ by over ε.

    It is 4 · m(2n) · exp(−n·ε² / 8), where m(2n) is the most ways in which the family can label
    2n points: at most (2e·n / d)ᵈ by Sauer's lemma, for a VC dimension d up to 2n. Half-spaces in
    p dimensions have d = p + 1. A result of 1 is vacuous: it promises nothing.
    """
    if not (n >= 1 and vc_dimension >= 1 and 0 < epsilon <= 1):
        raise InputError(
            "The bound needs n and vc_dimension of at least 1, and epsilon above 0 and at most 1."
        )
    shattered = min(vc_dimension, 2 * n)
    log_growth = shattered * (1 + log(2 * n / shattered))
    return exp(min(0.0, log(4) + log_growth - n * epsilon**2 / 8))
