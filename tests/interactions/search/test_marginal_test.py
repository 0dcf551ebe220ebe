import numpy as np
import pandas as pd
import pytest

from pleached.dataset.prepare import as_table
from pleached.dataset.table import Table
from pleached.glm.likelihoods import Gaussian
from pleached.glm.model import Glm
from pleached.interactions.columns.feature import Factor, Shape
from pleached.interactions.columns.features import Features
from pleached.interactions.search.marginal_test import LocalFits

N = 4000
SITE, BATCH, DOSE = (
    Factor(0, Shape.LEVELS, 14),
    Factor(1, Shape.LEVELS, 9),
    Factor(2, Shape.RANK, 1),
)


def fits_of(seed, strength, basis):
    rng = np.random.default_rng(seed)
    site, batch = rng.integers(20, size=N), rng.integers(10, size=N)
    dose = rng.random(N) + site / 20
    slope = dose if DOSE in basis else 1
    y = strength * rng.normal(size=(20, 10))[site, batch] * slope + rng.normal(size=N)
    frame = pd.DataFrame({"site": site, "batch": batch}).map("level {}".format).assign(dose=dose)
    features = Features(as_table(frame), Table.without_columns(N), y, 1)
    model = Glm(Gaussian(y[None]))
    group = tuple(factor.feature for factor in basis)
    return LocalFits(features, model, group, model.residual, model.weight), features, y


@pytest.mark.parametrize("basis", [(SITE, BATCH), (SITE, BATCH, DOSE)])
@pytest.mark.parametrize("seed", range(3))
def test_a_large_basis_is_passed_over_only_if_it_would_fail(seed, basis):
    strong = fits_of(seed, 1.5, basis)[0]
    log_p = strong.fit(basis, 1.0).test.log_p
    assert log_p < -3
    assert strong.could_reach(basis, log_p)
    # No main effect is fitted here, so noise gets their credit too.
    assert not fits_of(seed, 0, basis)[0].could_reach(basis, -15)


def test_a_local_fit_gains_what_least_squares_does():
    local, features, y = fits_of(0, 0.3, (SITE, BATCH))
    site, batch = features.contrast(SITE), features.contrast(BATCH)
    lower = np.r_[np.ones((1, N)), site, batch]
    full = np.r_[lower, (site[:, None] * batch).reshape(-1, N)]
    without, with_own = (np.linalg.lstsq(columns.T, y)[1][0] for columns in (lower, full))
    assert local.fit((SITE, BATCH), 1.0).test.gain == pytest.approx(without - with_own, rel=1e-3)
