from os import PathLike
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lupi import _core
from lupi._predictor import Predictor


class FeatureTable(NamedTuple):
    """A row of features, a label and an id for each sample."""

    features: NDArray[np.float32]
    labels: NDArray[np.str_]
    ids: NDArray[np.str_]


def load_features(path: str | PathLike[str]) -> FeatureTable:
    """Reads what `lupi extract --export FILE.npz` wrote. An unlabelled row has the label ""."""
    with np.load(path, allow_pickle=False) as saved:
        return FeatureTable(saved["features"], saved["labels"], saved["ids"])


class SavedModel(Predictor):
    """The classifier of a model.lupi. It takes features from the model's own recipe and vocabulary."""

    method_: str
    feature_names_in_: NDArray[np.object_]


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Reads a model.lupi, from the command line or from the C++ library."""
    model = SavedModel()
    model.classifier_ = _core.read_classifier(path)
    model.classes_ = np.array(model.classifier_.classes)
    model.method_ = model.classifier_.method
    if model.classifier_.columns:
        model.feature_names_in_ = np.array(model.classifier_.columns, dtype=object)
    return model
