"""Each method against an independent implementation or a closed form."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KernelDensity
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from pleached import BayesRule, DiscreteNB, InputError, ParzenClassifier, SigmoidPerceptron
from pleached.dataset.outcome import Categorical
from pleached.learners.estimators import EntropyTree, GaussianDiscriminant
from pleached.learners.families.neighbours import fit_neighbours
from pleached.learners.kernels.backpropagation import train
from pleached.learners.learner import TrainingSet

DISCRIMINANTS = [
    GaussianDiscriminant(0, quadratic=quadratic, diagonal=diagonal)
    for quadratic in (False, True)
    for diagonal in (False, True)
]
ESTIMATORS = [
    GaussianDiscriminant(),
    GaussianDiscriminant(quadratic=True),
    ParzenClassifier(),
    DiscreteNB(),
    SigmoidPerceptron(n_epochs=20),
    EntropyTree(),
]


def three_classes(n_rows, n_features):
    rng = np.random.default_rng(0)
    labels = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    X = rng.normal(size=(n_rows, n_features)) * (1 + labels[:, None] / 4)
    X[:, :2] += labels[:, None]
    X[:, 2] += X[:, 0]
    return X, labels, rng.normal(size=(30, n_features))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_conventions_hold(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("shape", [(200, 5), (30, 80)])
def test_the_linear_discriminant_is_scikit_learns(shape):
    X, y, new = three_classes(*shape)
    expected = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3).fit(X, y).predict_proba(new)
    assert GaussianDiscriminant(0.3).fit(X, y).predict_proba(new) == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(200, 5), (30, 80)])
@pytest.mark.parametrize("quadratic", [False, True])
@pytest.mark.parametrize("diagonal", [False, True])
def test_a_discriminant_is_the_bayes_rule_of_its_shrunk_gaussians(shape, quadratic, diagonal):
    X, y, new = three_classes(*shape)
    means = np.array([X[y == label].mean(axis=0) for label in range(3)])
    scores = []
    for label in range(3):
        residuals = (X - means[y])[y == label if quadratic else slice(None)]
        covariance = residuals.T @ residuals / len(residuals)
        covariance *= np.eye(shape[1]) if diagonal else 1
        shrunk = 0.7 * covariance + 0.3 * covariance.diagonal().mean() * np.eye(shape[1])
        density = multivariate_normal(means[label], shrunk)
        scores.append(density.logpdf(new) + np.log(np.mean(y == label)))
    model = GaussianDiscriminant(0.3, quadratic=quadratic, diagonal=diagonal).fit(X, y)
    assert model.predict_proba(new) == pytest.approx(softmax(scores, axis=0).T)


def test_the_unshrunk_diagonal_quadratic_discriminant_is_gaussian_naive_bayes():
    X, y, new = three_classes(200, 5)
    expected = GaussianNB(var_smoothing=0).fit(X, y).predict_proba(new)
    assert DISCRIMINANTS[3].fit(X, y).predict_proba(new) == pytest.approx(expected)


def test_on_two_gaussians_discriminants_reach_the_bayes_error_and_one_neighbour_twice_it():
    rule = BayesRule({0: multivariate_normal([0, 0]), 1: multivariate_normal([2, 0])})
    bayes_error = norm.cdf(-1)
    (X, y), (new, truth) = rule.sample(2000), rule.sample(20_000, random_state=1)
    assert rule.error() == pytest.approx(bayes_error, abs=0.002)
    for model in (rule, *DISCRIMINANTS):
        assert 1 - model.fit(X, y).score(new, truth) == pytest.approx(bayes_error, abs=0.007)
    training = TrainingSet(X, np.zeros(2, int), Categorical("y", y, tuple(np.unique(y))))
    nearest = fit_neighbours(training, [{"k": 1}]).scores(training.encoder.transform(new))
    assert bayes_error + 0.02 < np.mean(nearest[0].argmax(axis=1) != truth) < 2 * bayes_error


def test_priors_move_the_bayes_rules_threshold():
    rule = BayesRule({"a": norm(0), "b": norm(2)}, priors={"a": 0.8, "b": 0.2})
    threshold = 1 + np.log(4) / 2
    assert rule.predict([[threshold - 0.01], [threshold + 0.01]]).tolist() == ["a", "b"]
    assert np.mean(rule.sample(5000)[1] == "a") == pytest.approx(0.8, abs=0.02)


def test_parzen_windows_are_kernel_densities_times_priors():
    X, y, new = three_classes(100, 4)
    scores = [
        KernelDensity(bandwidth=0.7).fit(X[y == label]).score_samples(new) + np.log(sum(y == label))
        for label in range(3)
    ]
    found = ParzenClassifier(0.7).fit(X + 1e6, y).predict_proba(new + 1e6)
    assert found == pytest.approx(softmax(scores, axis=0).T, abs=1e-6)


def test_naive_bayes_is_categorical_nb_on_bins_of_equal_count():
    X, y, new = three_classes(200, 5)
    bins = KBinsDiscretizer(4, encode="ordinal", quantile_method="averaged_inverted_cdf").fit(X)
    reference = CategoricalNB(alpha=0.5).fit(bins.transform(X), y)
    found = DiscreteNB(4, smoothing=0.5).fit(X, y).predict_proba(new)
    assert found == pytest.approx(reference.predict_proba(bins.transform(new)))


def test_naive_bayes_by_hand_with_text_a_missing_value_and_a_new_level():
    X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain", "fog"], "wet": [0, 0, 1, 1, np.nan]})
    model = DiscreteNB().fit(X, ["go", "go", "go", "stay", "stay"])
    new = pd.DataFrame({"sky": ["sun", "snow", None], "wet": [np.nan, 1, 1]}).convert_dtypes()
    joint = np.array([[3 / 5 * 3 / 6, 2 / 5 * 1 / 5]] + [[3 / 5 * 2 / 5, 2 / 5 * 2 / 3]] * 2)
    assert model.predict_proba(new) == pytest.approx(joint / joint.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("rare", [0, 1])
def test_a_rare_value_at_either_end_keeps_its_own_bin(rare):
    X = np.where(np.arange(100) < 5, rare, 1 - rare)[:, None]
    assert DiscreteNB(2, smoothing=0.1).fit(X, X[:, 0]).score(X, X[:, 0]) == 1


def test_pruning_gives_the_trees_of_scikit_learns_cost_complexity_path():
    X, y, new = three_classes(300, 4)
    settings = {"criterion": "entropy", "random_state": 0}
    alphas = DecisionTreeClassifier(**settings).cost_complexity_pruning_path(X, y).ccp_alphas
    for alpha in alphas[-8:]:
        expected = DecisionTreeClassifier(ccp_alpha=alpha + 1e-9, **settings).fit(X, y)
        found = EntropyTree(expected.get_n_leaves()).fit(X, y)
        assert found.predict(new).tolist() == expected.predict(new).tolist()


def test_a_step_of_back_propagation_follows_the_numerical_gradient():
    rng = np.random.default_rng(0)
    row = np.float32([0.5, -1, 2, 1])
    weights = [rng.normal(0, 0.5, shape).astype(np.float32) for shape in ((2, 4), (3, 3))]

    def loss(hidden, output):
        outputs = np.tanh(output @ np.append(np.tanh(hidden @ row), 1))
        return np.square(outputs - [-1, 1, -1]).sum() / 2

    stepped = [layer.copy() for layer in weights]
    train(row[None], np.array([1]), np.array([[0]]), np.ones((1, 2)), *stepped)
    weights[0][:, :-1] /= 2  # the penalty's step comes first
    for layer in range(2):
        for place in np.ndindex(weights[layer].shape):
            nudged = [each.astype(float) for each in weights]
            before = loss(*nudged)
            nudged[layer][place] += 1e-7
            slope = (loss(*nudged) - before) / 1e-7
            assert weights[layer][place] - stepped[layer][place] == pytest.approx(slope, abs=1e-5)


def test_the_perceptron_learns_exclusive_or():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    y = X[:, 0] * X[:, 1] > 0
    assert SigmoidPerceptron().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.93


def test_the_perceptron_finds_a_product_among_noise_whatever_its_seed():
    X = np.random.default_rng(0).normal(size=(5000, 40))
    y = X[:, :4].sum(axis=1) + 2 * X[:, 4] * X[:, 5] > 0
    for seed in range(8):
        model = SigmoidPerceptron(16, 15, random_state=seed).fit(X[:3000], y[:3000])
        assert model.score(X[3000:], y[3000:]) > 0.87  # a linear rule reaches 0.79


@pytest.mark.parametrize("estimator", ESTIMATORS + DISCRIMINANTS, ids=repr)
@pytest.mark.parametrize("spread", [0, 1])
def test_singular_data_give_finite_probabilities(estimator, spread):
    y = np.array([0, 0, 0, 1, 1, 1, 2])
    twice = np.repeat(spread * np.random.default_rng(0).normal(size=(7, 10)), 2, axis=1)
    X = np.column_stack([twice, np.ones(7), spread * y])
    probabilities = estimator.fit(X, y).predict_proba(np.vstack([X, X + 1e3]))
    assert probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("estimator", DISCRIMINANTS, ids=repr)
@pytest.mark.parametrize("unit", [1e-200, 1e200, np.array([1, 1, 1e9, 1e-9])])
def test_an_unshrunk_discriminant_is_the_same_in_any_units(estimator, unit):
    X, y, new = three_classes(100, 4)
    expected = estimator.fit(X, y).predict_proba(new)
    found = estimator.fit(X * unit, y).predict_proba(new * unit)
    assert found == pytest.approx(expected, rel=1e-4)  # the least ridge costs nine digits


def test_the_perceptron_refuses_values_that_would_overflow():
    with pytest.raises(InputError, match="standardise"):
        SigmoidPerceptron().fit([[0], [1e150]], [0, 1])


@pytest.mark.parametrize(
    "estimator",
    [
        ParzenClassifier(0),
        DiscreteNB(1),
        DiscreteNB(2.5),
        DiscreteNB(smoothing=0),
        GaussianDiscriminant(2),
    ],
    ids=repr,
)
def test_a_parameter_out_of_range_is_named(estimator):
    with pytest.raises(InputError, match="must be"):
        estimator.fit([[0], [1]], [0, 1])
