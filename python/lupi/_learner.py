import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d, validate_data

from lupi import _core
from lupi._labels import split_labels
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

        Rows of one group stay in one fold. None, NaN, "", "NA" and "?" mark an unlabelled row, and so does -1
        unless the labels are -1 and 1.
        """
        x = validate_data(self, X, **ROWS)
        labelled, labels = split_labels(y)
        check_classification_targets(labels)
        check_consistent_length(x, labelled, groups)
        if min(self.folds, self.fold_repeats) < 1:
            raise ValueError("folds and fold_repeats must be at least 1")

        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError(
                f"training needs two classes or more, and y has {len(self.classes_)} class"
                f" and {(~labelled).sum()} unlabelled rows"
            )
        sets = [] if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1].tolist()
        numbers = self._numbers(labelled, labels).tolist()
        problem = _core.Problem(x, checked_kind(self.kind), numbers, list(map(str, self.classes_)), sets)

        if X_priv is not None:
            self._add_privileged(problem, x, X_priv, y_priv)
        elif y_priv is not None:
            raise ValueError("y_priv was given without X_priv")
        elif self._needs_privileged:
            raise ValueError(
                f"{type(self).__name__} learns from privileged data, and fit was given no X_priv;"
                " Auto, SelfTrain and Svm can do without"
            )

        self.classifier_, converged = problem.fit(
            self._method, self._grid(), self.folds, self.fold_repeats, self.random_state or 0, self.n_jobs or 0
        )
        self.settings_ = dict(pair.split("=") for pair in self.classifier_.settings.split())
        if not converged:
            warnings.warn(f"{self._method} did not converge", ConvergenceWarning, stacklevel=2)
        return self

    def _numbers(self, labelled: NDArray[np.bool_], labels: NDArray[Any]) -> NDArray[np.int_]:
        """Each row's place among the classes, or -1."""
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        numbers = np.full(len(labelled), -1)
        numbers[labelled] = [places.get(label, -1) for label in labels.tolist()]
        return numbers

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
            numbers = self._numbers(*split_labels(labels, self.classes_))
            check_consistent_length(rows, numbers)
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
