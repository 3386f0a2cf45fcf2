from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from lupi._labels import split_labels

# How the C++ library takes features, as arguments for scikit-learn's checks of arrays.
FEATURE_ARRAY: dict[str, Any] = {"dtype": np.float32, "order": "C"}


class Predictor(ClassifierMixin, BaseEstimator):
    """What a fitted estimator and a saved model share. Only the two-view upper bounds read X_priv here."""

    classes_: NDArray[Any]
    classifier_: Any
    n_jobs: int | None = None

    def _scores(self, X: ArrayLike, X_priv: ArrayLike | None) -> NDArray[np.float64]:
        if not hasattr(self, "classifier_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

        x = validate_data(self, X, reset=False, **FEATURE_ARRAY)
        twins = None if X_priv is None else check_array(X_priv, input_name="X_priv", **FEATURE_ARRAY)
        return self.classifier_.scores(x, twins, self.n_jobs or 0)

    def decision_function(self, X: ArrayLike, X_priv: ArrayLike | None = None) -> NDArray[np.float64]:
        """A score for each class; with two classes, half the second one's lead."""
        scores = self._scores(X, X_priv)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike, X_priv: ArrayLike | None = None) -> NDArray[np.float64]:
        """The calibrated probability of each class, in the order of classes_."""
        scores = self._scores(X, X_priv)
        return self.classifier_.probabilities(scores)

    def predict(self, X: ArrayLike, X_priv: ArrayLike | None = None) -> NDArray[Any]:
        """The class with the highest score, the first if several are equal."""
        best = self._scores(X, X_priv).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted = self.predict(X)
        labelled, labels = split_labels(y, self.classes_)
        check_consistent_length(predicted, labelled, sample_weight)
        if not labelled.any():
            raise ValueError("no row of y has a label, so there is nothing to score")

        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        return float(accuracy_score(labels, predicted[labelled], sample_weight=weights))
