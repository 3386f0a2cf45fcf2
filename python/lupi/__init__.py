"""Learning with privileged information, as scikit-learn estimators."""

from lupi._core import version
from lupi._estimators import *  # noqa: F403
from lupi._files import FeatureTable as FeatureTable
from lupi._files import SavedModel as SavedModel
from lupi._files import load_features as load_features
from lupi._files import load_model as load_model
from lupi._learner import Unpaired as Unpaired

__version__: str = version
