from itertools import product

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables.grids import dose_grid
from pleached import InputError, find_interactions


def analyse(frame, **options):
    return find_interactions(frame, "response", scale="bliss", **options)


def test_a_grid_worked_by_hand():
    # Survival 0.8 and 0.5 alone gives 0.4 together, that is 60% inhibition; 75% is seen.
    frame = pd.DataFrame({"a": [0, 1, 0, 1] * 2, "b": [0, 0, 2, 2] * 2})
    frame["response"] = np.add([0, 20, 50, 75] * 2, [0.5] * 4 + [-0.5] * 4)
    for response in (frame.response, 100 - frame.response, frame.response / 100):
        search = analyse(frame.assign(response=response)).searches[0]
        assert search.groups[0].estimate.value == pytest.approx(15)
        assert search.groups[0].direction == "synergy"
        assert search.wells[0].expected == pytest.approx([60])


@pytest.mark.parametrize("replicates", [1, 3])
def test_the_rate_holds_and_a_real_excess_is_found(replicates):
    def share_confirmed(excess):
        grids = (dose_grid(np.random.default_rng(seed), excess, replicates) for seed in range(40))
        return np.mean([bool(analyse(grid).groups) for grid in grids])

    assert share_confirmed(0) <= 0.1
    assert share_confirmed(-20) >= 0.9


def test_a_value_copied_into_replicate_rows_counts_once():
    grid = dose_grid(np.random.default_rng(0), 5, 1)
    once, copied = (analyse(frame).searches[0] for frame in (grid, pd.concat([grid] * 4)))
    assert copied.groups == once.groups


def test_a_third_drug_that_acts_alone_makes_no_triple():
    rng, pair = np.random.default_rng(0), dose_grid(np.random.default_rng(0), 20, 3, noise=0)
    frame = pd.concat(
        pair.assign(
            c=dose, response=100 - (100 - pair.response) * survival + rng.normal(size=len(pair))
        )
        for dose, survival in ((0, 1), (1, 0.8), (2, 0.5))
    )
    assert analyse(frame).groups == [("a", "b")]


def test_a_column_that_is_not_a_dose_is_named():
    grid = dose_grid(np.random.default_rng(0), 5, 2)
    with pytest.raises(InputError, match="'plate' is not"):
        analyse(grid.assign(plate=np.arange(len(grid)) % 2 + 1))


@pytest.mark.parametrize("untreated", [0.4, 85, 115, 20_000])
def test_the_level_of_the_untreated_wells_does_not_matter(untreated):
    grid = dose_grid(np.random.default_rng(0), 0, 3, noise=2)
    plain = analyse(grid).table
    scaled = analyse(grid.assign(response=untreated * (1 - grid.response / 100))).table
    assert scaled.q_value.tolist() == pytest.approx(plain.q_value.tolist())
    assert not scaled.confirmed.any()
    assert scaled.direction.isna().all()


def test_only_a_whole_word_numbers_the_replicates():
    frame = pd.DataFrame(
        product(*[[0, 1, 2, 4]] * 3, [1, 2]), columns=["a", "b", "repotrectinib", "Bio rep"]
    )
    survival = (1 / (1 + 0.3 * frame.iloc[:, :3])).prod(axis=1)
    frame["response"] = 100 * (1 - survival) + np.random.default_rng(0).normal(size=len(frame))
    result = analyse(frame)
    assert ("a", "b", "repotrectinib") in result.table.features.tolist()
    assert result.groups == []
    assert "'Bio rep' was taken to number the replicates." in result.searches[0].notes


def test_the_rate_holds_over_all_levels_and_the_summary_stays_short():
    rng = np.random.default_rng(0)
    grids = [dose_grid(rng, 20 * (level == 7), 2).assign(level=level) for level in range(60)]
    result = analyse(pd.concat(grids), by="level")
    assert result.table.query("confirmed").level.tolist() == ["7"]
    assert len(repr(result).splitlines()) < 25
    assert repr(result).count("synergy") == 1
