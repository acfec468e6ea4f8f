"""claimsift's own scikit-learn estimators."""

from claimsift.models.profile.estimator import ProfileClassifier
from claimsift.models.svm.estimator import SVM

__all__ = ["SVM", "ProfileClassifier"]
