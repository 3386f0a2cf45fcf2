from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from lupi import _core


def split_labels(y: ArrayLike, classes: ArrayLike = ()) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """Which rows have a label, by the command line's rule, and the labels of those rows.

    Whether -1 is a class depends on the other labels, so a fitted model's `classes` count among them.
    """
    # NumPy would turn the numbers of [0, 1, "?"] into text.
    column = column_or_1d(np.array(y, dtype=object) if isinstance(y, list | tuple) else y, warn=True)

    texts = ["" if label is None else str(label) for label in [*column.tolist(), *np.asarray(classes).tolist()]]
    cleaned = _core.without_missing_marks(texts)[: len(column)]  # Each mark of a missing label is now empty.
    labelled = np.array(cleaned, dtype=object) != ""

    labels = column[labelled]
    if labels.dtype != object:
        return labelled, labels
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError("the labels mix text and numbers; give one or the other")

    # Marks such as None may have forced an array of objects. Without them, NumPy can find the labels' own type.
    return labelled, np.array(labels.tolist())
