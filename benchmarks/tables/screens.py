"""Drug screens in SynergyFinder's long layout, with a known excess in each block."""

import numpy as np
import pandas as pd

DOSES = np.array([0, 0.1, 0.3, 1, 3, 10])

# The standard deviation of a reading, as a multiple of the stated noise, by its survival.
NOISES = {
    "even": np.ones_like,
    "grows with the signal": lambda survival: 0.2 + 1.3 * np.abs(survival),
    "grows with the inhibition": lambda survival: 0.4 + 1.2 * np.abs(1 - survival),
}


def hill_survival(rng, n_blocks):
    """Random curves, as a function of (blocks, …) doses: EC50 0.3 to 5, and 50 to 100% at most."""
    most, ec50, slope = (
        values.reshape(-1, 1, 1)
        for values in (
            rng.uniform(0.5, 1, n_blocks),
            np.exp(rng.uniform(np.log(0.3), np.log(5), n_blocks)),
            rng.uniform(0.7, 2, n_blocks),
        )
    )
    return lambda doses: 1 - most * doses**slope / (doses**slope + ec50**slope)


def drug_screen(
    rng,
    n_blocks=200,
    replicates=3,
    excess=0.0,
    *,
    null="bliss",
    noise=5.0,
    noise_kind="even",
    plate_spread=0.0,
    noise_spread=0.0,
    tail_df=None,
    doses=DOSES,
):
    """Percent viability.

    Args:
        excess: Points of inhibition beyond the null, broadcast over (blocks, doses, doses) of the
            mixtures.
        null: "bliss", "hsa", or "loewe", for which the second drug is the first again.
        plate_spread: The standard deviation of a factor on each block's readings.
        noise_spread: That of the logarithm of a factor on each block's noise.
        tail_df: If given, the noise has the tails of Student's t with these degrees of freedom.
    """
    a, b = doses[:, None], doses[None, :]
    first, second = hill_survival(rng, n_blocks), hill_survival(rng, n_blocks)
    survival = {
        "bliss": first(a) * second(b),
        "hsa": np.minimum(first(a), second(b)),
        "loewe": first(a + b),
    }[null]
    survival[:, 1:, 1:] -= np.asarray(excess) / 100
    shape = (replicates, *survival.shape)
    errors = rng.normal(size=shape)
    if tail_df:
        errors = rng.standard_t(tail_df, shape) * np.sqrt(1 - 2 / tail_df)
    errors *= noise * NOISES[noise_kind](survival)
    errors *= np.exp(rng.normal(0, noise_spread, (n_blocks, 1, 1)))
    readings = (100 * survival + errors) * rng.normal(1, plate_spread, (n_blocks, 1, 1))
    _, block, row, column = np.indices(shape).reshape(4, -1)
    names = [f"drug {number}" for number in range(2 * n_blocks)]
    return pd.DataFrame(
        {
            "block_id": block + 1,
            "drug1": pd.Categorical.from_codes(2 * block, names),
            "drug2": pd.Categorical.from_codes(2 * block + (null != "loewe"), names),
            "conc1": doses[row],
            "conc2": doses[column],
            "response": readings.ravel().round(3),
            "conc_unit": "uM",
        }
    )


def planted(n_blocks, n_planted, excess):
    """An `excess` for `drug_screen` in its first blocks."""
    return np.multiply(excess, (np.arange(n_blocks) < n_planted)[:, None, None])
