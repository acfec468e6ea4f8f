from sklearn.utils.estimator_checks import parametrize_with_checks

from claimsift.models import SVM, ProfileClassifier


@parametrize_with_checks(
    [
        SVM(),
        SVM("radial"),
        SVM("radial", rank=30),
        ProfileClassifier(),
        ProfileClassifier(one_class=True),
    ]
)
def test_scikit_learn_contract(estimator, check, monkeypatch):
    # Without this, scikit-learn skips its array API check.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)
