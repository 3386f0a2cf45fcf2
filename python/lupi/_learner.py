import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_X_y, column_or_1d, validate_data

from lupi import _core
from lupi._predictor import ROWS, Predictor


@dataclass(frozen=True)
class Unpaired:
    """A privileged collection with its own labels. Cross-validation never splits it, whatever its length."""

    X: ArrayLike
    y: ArrayLike


class Learner(Predictor):
    """One of lupi's methods. The build writes a subclass for each."""

    _method: ClassVar[str]
    _keys: ClassVar[dict[str, str]]
    _needs_privileged: ClassVar[bool]
    _uses_unlabelled: ClassVar[bool]
    kind: str
    privileged_kind: str | None
    folds: int
    fold_repeats: int
    random_state: int | None
    settings_: dict[str, str]

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_priv: ArrayLike | Unpaired | None = None,
        y_priv: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """X_priv holds each row's twin, all NaN where it has none; with y_priv, it is an unpaired collection.

        Rows of one group stay in one fold. The label "" marks an unlabelled row, as -1 does for the methods that
        learn from such rows.
        """
        x, labels = validate_data(self, X, y, **ROWS)
        check_classification_targets(labels)
        check_consistent_length(x, groups)
        if min(self.folds, self.fold_repeats) < 1:
            raise ValueError("folds and fold_repeats must be at least 1")
        self.classes_ = np.unique(labels[~self._unlabelled(labels, np.unique(labels))])
        if len(self.classes_) < 2:
            raise ValueError(f"training needs two classes or more, and y has {len(self.classes_)} class")
        sets = [] if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1].tolist()
        problem = _core.Problem(
            x, checked_kind(self.kind), self._numbers(labels), list(map(str, self.classes_)), sets
        )

        method, grid = self._method, self._grid()
        if X_priv is not None:
            self._add_privileged(problem, x, X_priv, y_priv)
        elif y_priv is not None:
            raise ValueError("y_priv was given without X_priv")
        elif self._needs_privileged:
            method = "self-train" if self._uses_unlabelled else "svm"
            grid = {key: values for key, values in grid.items() if key in ("kernel", "scale")}
            warnings.warn(f"{type(self).__name__} was given no X_priv, and fits {method} instead", stacklevel=2)

        self.classifier_, converged = problem.fit(
            method, grid, self.folds, self.fold_repeats, self.random_state or 0, self.n_jobs or 0
        )
        self.settings_ = dict(pair.split("=") for pair in self.classifier_.settings.split())
        if not converged:
            warnings.warn(f"{method} stopped at its iteration limit", ConvergenceWarning, stacklevel=2)
        return self

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label."""
        predicted, labels = self.predict(X), column_or_1d(y)
        check_consistent_length(predicted, labels, sample_weight)
        kept = np.isin(labels, self.classes_) | ~self._unlabelled(labels, self.classes_)
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        return float(accuracy_score(labels[kept], predicted[kept], sample_weight=weights))

    def _unlabelled(self, labels: NDArray[Any], known: NDArray[Any]) -> NDArray[np.bool_]:
        if labels.dtype.kind in "OUS":
            return np.isin(labels.astype(str), ["", "-1"] if self._uses_unlabelled else [""])
        return (labels == -1) & (self._uses_unlabelled and set(known) != {-1, 1})

    def _numbers(self, labels: NDArray[Any]) -> list[int]:
        """Each label's place among the classes, or -1."""
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        return [places.get(label, -1) for label in labels.tolist()]

    def _grid(self) -> dict[str, list[str]]:
        given = {key: getattr(self, name) for name, key in self._keys.items()}
        return {
            key: [str(one) for one in np.atleast_1d(value)] for key, value in given.items() if value is not None
        }

    def _add_privileged(self, problem: Any, x: NDArray[Any], rows: Any, labels: ArrayLike | None) -> None:
        if isinstance(rows, Unpaired):
            rows, labels = rows.X, rows.y
        rows = check_array(
            rows, input_name="X_priv", ensure_all_finite="allow-nan" if labels is None else True, **ROWS
        )
        kind = checked_kind(self.privileged_kind or (self.kind if rows.shape[1] == x.shape[1] else "auto"))
        if labels is not None:
            numbers = np.array(self._numbers(check_X_y(rows, labels)[1]))
            if numbers.max() < 0:
                raise ValueError("y_priv has none of the classes of y")
            problem.add_unpaired(rows[numbers >= 0], kind, numbers[numbers >= 0].tolist())
            return
        if len(rows) != len(x):
            raise ValueError(f"X has {len(x)} rows and X_priv {len(rows)}; an unpaired collection needs y_priv")
        missing = np.isnan(rows)
        if missing.all() or (missing.any(1) != missing.all(1)).any():
            raise ValueError("a row of X_priv must be whole, or all NaN for a missing twin, and some must be whole")
        problem.add_paired(rows, kind)


def checked_kind(kind: str) -> str:
    if kind not in ("auto", "columns", "histogram", "embedding"):
        raise ValueError(f"kind is {kind!r}, but must be auto, columns, histogram or embedding")
    return kind
