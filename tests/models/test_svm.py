import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_kernels, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.svm import SVC

from claimsift.models import SVM
from claimsift.scoring.model_file.kernels import kernel_matrix

PEER_NAMES = {"linear": "linear", "polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}


def ring(count, seed=0, width=4):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, width))
    return rows, ((rows[:, :2] ** 2).sum(axis=1) + random.normal(size=count) > 3.5).astype(int)


def laplacian(A, B):
    return pairwise_kernels(A, B, metric="laplacian", gamma=0.2)


@pytest.mark.parametrize("kernel", PEER_NAMES)
def test_kernel_matrices_are_scikit_learns(kernel):
    A, B = ring(20)[0], ring(7, seed=1)[0]
    settings = {"gamma": 0.3, "degree": 4, "coef0": 0.5}
    expected = pairwise_kernels(A, B, PEER_NAMES[kernel], filter_params=True, **settings)
    assert kernel_matrix(kernel, A, B, **settings) == pytest.approx(expected, rel=1e-12)


def test_radial_kernel_keeps_its_digits_far_from_zero():
    rows = np.array([[1e9], [1e9 + 1]])
    assert kernel_matrix("radial", rows, rows)[0] == pytest.approx([1, np.exp(-1)])


def test_a_problem_solved_by_hand():
    model = SVM(C=100).fit([[0], [1], [1], [5], [9]], ["No", "No", "No", "Yes", "Yes"])
    assert model.coef_[0] == pytest.approx([0.5])
    assert model.intercept_ == pytest.approx([-1.5])
    assert model.multipliers_ == pytest.approx([0, 1 / 16, 1 / 16, 1 / 8, 0], abs=1e-7)
    assert model.support_.tolist() == [1, 2, 3]
    assert model.support_vectors_.tolist() == [[1], [1], [5]]
    assert (model.margin_, model.loo_bound_, model.objective_) == pytest.approx((2, 0.6, 0.125))
    assert model.predict([[2.9], [3.1]]).tolist() == ["No", "Yes"]


def test_support_vectors_are_libsvms_and_bound_the_leave_one_out_error():
    rows = ring(60)[0]
    fraud = rows[:, 0] + rows[:, 1] ** 2 / 2 > 0.5
    model = SVM().fit(rows, fraud)
    assert set(model.support_) == set(SVC(kernel="linear", tol=1e-8).fit(rows, fraud).support_)
    error = 1 - cross_val_score(SVM(), rows, fraud, cv=LeaveOneOut()).mean()
    assert 0 < error <= model.loo_bound_ < 1


@pytest.mark.parametrize("class_weight", [{1: 5}, "balanced"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_decisions_are_scikit_learns(kernel, class_weight):
    rows, fraud = ring(200)
    rows[:, 2] += fraud
    settings = {"kernel": kernel, "class_weight": class_weight, "coef0": 1, "tol": 1e-8}
    expected = SVC(**settings).fit(rows, fraud).decision_function(rows)
    assert SVM(**settings).fit(rows, fraud).decision_function(rows) == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("kernel", ["polynomial", "radial", laplacian])
def test_a_full_rank_factor_gives_the_exact_solution(kernel):
    rows, fraud = ring(150)
    exact, factored = (
        SVM(kernel, rank=rank, coef0=1, tol=1e-8).fit(rows, fraud) for rank in ("exact", 150)
    )
    assert (exact.solver_, factored.solver_) == ("libsvm", "low-rank")
    assert factored.objective_ == pytest.approx(exact.objective_, rel=1e-4)
    assert factored.margin_ == pytest.approx(exact.margin_, rel=1e-3)
    assert factored.multipliers_ == pytest.approx(exact.multipliers_, abs=0.01)
    assert factored.decision_function(rows) == pytest.approx(
        exact.decision_function(rows), abs=0.01
    )


def test_many_claims_take_a_factor_and_rank_as_well_as_libsvm():
    (rows, fraud), (later, later_fraud) = ring(2500), ring(3000, seed=1)
    ours, peer = SVM("radial").fit(rows, fraud), SVC().fit(rows, fraud)
    assert ours.solver_ == "low-rank" and ours.kernel_share_ > 0.99
    aucs = [roc_auc_score(later_fraud, model.decision_function(later)) for model in (ours, peer)]
    assert aucs[0] == pytest.approx(aucs[1], abs=0.005)


def test_a_kernel_too_narrow_for_a_factor_goes_to_libsvm():
    assert SVM("radial", gamma=10).fit(*ring(2100)).solver_ == "libsvm"


@pytest.mark.parametrize("rank", ["exact", 200])
@pytest.mark.parametrize("gamma", [1e-3, "scale"])
@pytest.mark.parametrize("kernel", ["polynomial", "radial", "sigmoid"])
def test_plain_arrays_reproduce_the_decision_one_claim_at_a_time(kernel, gamma, rank):
    rows, fraud = ring(400, width=3)
    model = SVM(kernel, C=100, gamma=gamma, coef0=1, rank=rank).fit(rows, fraud)
    stored = [
        kernel_matrix(kernel, row[None], model.basis_, model.gamma_, 3, 1) @ model.basis_coef_
        for row in rows[:50]
    ]
    assert np.ravel(stored) + model.intercept_ == pytest.approx(
        model.decision_function(rows)[:50], abs=1e-9, rel=0
    )


@pytest.mark.parametrize("kernel", ["linear", "radial", "sigmoid"])
def test_the_order_of_claims_does_not_matter(kernel):
    rows, fraud = ring(300)
    forward, backward = (
        SVM(kernel, rank=20).fit(rows[::way], fraud[::way]).decision_function(rows)
        for way in (1, -1)
    )
    assert np.array_equal(forward, backward)


@pytest.mark.parametrize("kernel", ["linear", "radial"])
def test_claims_that_are_all_alike_get_the_heavier_class(kernel):
    model = SVM(kernel, rank=5).fit(np.zeros((5, 2)), [0, 0, 0, 1, 1])
    assert model.decision_function(np.zeros((1, 2))) == pytest.approx([-1], abs=1e-3)


@pytest.mark.parametrize(
    ("kernel", "complaint"),
    [
        (lambda A, B: A @ np.triu(np.ones((4, 4))) @ B.T, "not symmetric"),
        (lambda A, B: np.tanh(A @ B.T - 1), "not positive semi-definite"),
        (lambda A, B: np.full((len(A), len(B)), np.nan), "not finite"),
        (lambda A, B: (A * B).sum(), "each pair of rows"),
    ],
)
def test_an_invalid_kernel_is_refused(kernel, complaint):
    with pytest.raises(ValueError, match=complaint):
        SVM(kernel).fit(*ring(50))


@pytest.mark.parametrize(
    "setting",
    [{"C": 0}, {"C": np.nan}, {"C": np.inf}, {"kernel": "cubic"}, {"class_weight": {1: -1}}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SVM(**setting).fit(*ring(50))


@pytest.mark.parametrize("kernel", ["linear", "polynomial"])
def test_numbers_that_would_overflow_are_refused(kernel):
    rows, fraud = ring(50)
    with pytest.raises(ValueError, match="too large"):
        SVM(kernel).fit(rows * 1e200, fraud)


@pytest.mark.parametrize("settings", [{}, {"kernel": "radial"}, {"kernel": "radial", "rank": 20}])
def test_a_fit_cut_short_says_so(settings):
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 steps"):
        model = SVM(max_iter=2, **settings).fit(*ring(200))
    assert not model.converged_ and model.duality_gap_ > 0.01


def test_unscaled_amounts_with_a_huge_cost_are_solved_or_capped():
    rows, fraud = ring(200)
    rows[:, 2] = np.exp(9 + rows[:, 2] + fraud)
    assert SVM(C=1e4).fit(rows, fraud).converged_
    with pytest.warns(ConvergenceWarning, match="Standardise"):
        model = SVM("polynomial", C=1e9, degree=1, gamma=1.0).fit(rows, fraud)
    assert model.n_iter_ == 204_000


def test_refitting_with_another_kernel_leaves_no_old_coefficients():
    model = SVM().fit(*ring(50)).set_params(kernel="rbf").fit(*ring(50))
    assert model.kernel_ == "radial" and not hasattr(model, "coef_")
