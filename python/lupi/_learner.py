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
from lupi._predictor import FEATURE_ARRAY, Predictor

UNLABELLED = -1  # The class number that the C++ library takes for a row without a label.


@dataclass(frozen=True)
class Unpaired:
    """A privileged collection with its own labels. Cross-validation never splits it, whatever its length."""

    X: ArrayLike
    y: ArrayLike


class Learner(Predictor):
    """One of lupi's methods. The build writes a subclass for each."""

    _method: ClassVar[str]
    _keys: ClassVar[dict[str, str]]  # For each of the method's own parameters, the name of its setting.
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
        if min(self.folds, self.fold_repeats) < 1:
            raise ValueError("folds and fold_repeats must be at least 1")

        x = validate_data(self, X, **FEATURE_ARRAY)
        labelled, labels = split_labels(y)
        check_classification_targets(labels)
        check_consistent_length(x, labelled, groups)

        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError(
                f"training needs two classes or more, and y has {len(self.classes_)} class"
                f" and {(~labelled).sum()} unlabelled rows"
            )

        problem = self._problem(x, self._class_numbers(labelled, labels), groups, X_priv, y_priv)
        self.classifier_, converged = problem.fit(
            self._method, self._grid(), self.folds, self.fold_repeats, self.random_state or 0, self.n_jobs or 0
        )
        self.settings_ = dict(pair.split("=") for pair in self.classifier_.settings.split())
        if not converged:
            warnings.warn(f"{self._method} did not converge", ConvergenceWarning, stacklevel=2)
        return self

    def _class_numbers(self, labelled: NDArray[np.bool_], labels: NDArray[Any]) -> NDArray[np.int_]:
        """Each row's position in classes_, or UNLABELLED if it has no label or one of another class."""
        positions = {label: position for position, label in enumerate(self.classes_.tolist())}
        numbers = np.full(len(labelled), UNLABELLED)
        numbers[labelled] = [positions.get(label, UNLABELLED) for label in labels.tolist()]
        return numbers

    def _grid(self) -> dict[str, list[str]]:
        """The values that were given for the method's settings, as the command line would spell them."""
        given = {setting: getattr(self, parameter) for parameter, setting in self._keys.items()}
        return {
            setting: [str(value) for value in np.atleast_1d(values)]
            for setting, values in given.items()
            if values is not None
        }

    def _problem(
        self,
        x: NDArray[np.float32],
        class_numbers: NDArray[np.int_],
        groups: ArrayLike | None,
        X_priv: ArrayLike | Unpaired | None,
        y_priv: ArrayLike | None,
    ) -> Any:
        """The data as the C++ library takes it, once it is known to have what the method needs."""
        group_numbers = [] if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1].tolist()
        class_names = [str(label) for label in self.classes_]
        problem = _core.Problem(x, checked_kind(self.kind), class_numbers.tolist(), class_names, group_numbers)

        if isinstance(X_priv, Unpaired):
            X_priv, y_priv = X_priv.X, X_priv.y
        if X_priv is not None and y_priv is not None:
            self._add_unpaired(problem, X_priv, y_priv)
        elif X_priv is not None:
            self._add_twins(problem, X_priv, len(x))
        elif y_priv is not None:
            raise ValueError("y_priv was given without X_priv")

        lacking = problem.lacks(self._method)
        if lacking:
            advice = advice_without_privileged_data() if X_priv is None else ""
            raise ValueError(f"{type(self).__name__} needs {lacking}{advice}")
        return problem

    def _add_twins(self, problem: Any, X_priv: ArrayLike, samples: int) -> None:
        twins = check_array(X_priv, input_name="X_priv", ensure_all_finite="allow-nan", **FEATURE_ARRAY)
        if len(twins) != samples:
            raise ValueError(f"X has {samples} rows and X_priv {len(twins)}; an unpaired collection needs y_priv")

        missing = np.isnan(twins)
        partly_missing = missing.any(axis=1) & ~missing.all(axis=1)
        if missing.all() or partly_missing.any():
            raise ValueError("a row of X_priv must be whole, or all NaN for a missing twin, and some must be whole")
        problem.add_paired(twins, self._privileged_kind(twins))

    def _add_unpaired(self, problem: Any, X_priv: ArrayLike, y_priv: ArrayLike) -> None:
        collection = check_array(X_priv, input_name="X_priv", **FEATURE_ARRAY)
        class_numbers = self._class_numbers(*split_labels(y_priv, self.classes_))
        check_consistent_length(collection, class_numbers)

        usable = class_numbers != UNLABELLED
        if not usable.any():
            raise ValueError("y_priv has none of the classes of y")
        problem.add_unpaired(collection[usable], self._privileged_kind(collection), class_numbers[usable].tolist())

    def _privileged_kind(self, privileged: NDArray[np.float32]) -> str:
        """Unless it is given, that of X where the two are equally wide."""
        default = self.kind if privileged.shape[1] == self.n_features_in_ else "auto"
        return checked_kind(self.privileged_kind or default)


def advice_without_privileged_data() -> str:
    names = [estimator.__name__ for estimator in Learner.__subclasses__() if not estimator._needs_privileged]
    return f", and fit was given no X_priv; {', '.join(names)} can do without"


def checked_kind(kind: str) -> str:
    if kind not in ("auto", "columns", "histogram", "embedding"):
        raise ValueError(f"kind is {kind!r}, but must be auto, columns, histogram or embedding")
    return kind
