"""A second cohort must show the first one's form and direction."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables.parts import as_resampled, uniform, with_noise
from pleached import InputError, find_interactions

FORMS = {
    "product": lambda X: X.a * X.b,
    "corner": lambda X: (X.a > 0.2) * (X.b < 0),
    "wave": lambda X: np.sin(4 * X.a) * np.cos(4 * X.b),
    "level": lambda X: X.a * (X.site == "east"),
}
OUTCOMES = {
    "number": with_noise,
    "two classes": lambda rng, mean: as_resampled(rng, 2 * mean),
    "score": lambda rng, mean: pd.qcut(with_noise(rng, mean), 5, labels=False),
    "named grades": lambda rng, mean: np.array(list("xaqf"))[
        pd.qcut(with_noise(rng, mean), 4, labels=False)
    ],
}


def cohort(seed, sign, form="product", outcome="number"):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(uniform(rng, 1200, 4), columns=list("abcd"))
    X["site"] = rng.choice(["north", "east", "south"], 1200)
    return X, OUTCOMES[outcome](rng, (X.c + sign * FORMS[form](X)).to_numpy())


@pytest.mark.parametrize(
    ("form", "outcome"),
    [*((form, "number") for form in FORMS), *(("product", each) for each in list(OUTCOMES)[1:])],
)
def test_only_the_same_direction_replicates(form, outcome):
    first = find_interactions(*cohort(0, 1, form, outcome))
    same, opposite = (
        find_interactions(*cohort(1, sign, form, outcome), candidates=first) for sign in (1, -1)
    )
    assert same.groups[0] == first.groups[0]
    assert first.groups[0] not in opposite.groups


@pytest.mark.parametrize("outcome", ["number", "score"])
def test_the_form_is_read_back_from_the_stored_result(tmp_path, outcome):
    find_interactions(*cohort(0, 1, "corner", outcome)).save(tmp_path / "first")
    for sign, expected in ((1, [("a", "b")]), (-1, [])):
        X, y = cohort(1, sign, "corner", outcome)
        second = find_interactions(X.iloc[:, ::-1], y, candidates=tmp_path / "first/results.json")
        assert [tuple(sorted(group)) for group in second.groups] == expected


def test_a_plain_list_of_candidates_has_no_direction():
    assert find_interactions(*cohort(1, -1), candidates=[("a", "b")]).groups == [("a", "b")]


def test_classes_are_matched_by_name_or_refused():
    X, y = cohort(0, 1, outcome="two classes")
    first = find_interactions(X, np.array(["control", "case"])[y])
    X, y = cohort(1, 1, outcome="two classes")
    assert find_interactions(X, np.array(["Control", "Case"])[y], candidates=first).groups
    with pytest.raises(InputError, match="concern 'case', but 'y' has the classes"):
        find_interactions(X, y, candidates=first)


def test_a_finding_along_a_score_can_be_replicated_on_a_number():
    first = find_interactions(*cohort(0, 1, outcome="score"))
    found = [find_interactions(*cohort(1, sign), candidates=first).groups for sign in (1, -1)]
    assert found == [[("a", "b")], []]
