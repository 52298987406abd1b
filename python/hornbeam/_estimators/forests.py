"""The four forests that average their trees' predictions."""

from . import methods, trees
from .declaration import public
from .forest_base import Forest
from .tasks import Classifier, Regressor


@public
class RandomForestClassifier(Classifier, Forest):
    """Classifies with decision trees, each grown on a bootstrap of the rows."""

    max_features: int | float | str | None = "sqrt"

    _tree_class = trees.DecisionTreeClassifier
    oob_permutation_importance = methods.oob_permutation_importance


@public
class RandomForestRegressor(Regressor, Forest):
    """Predicts numbers with decision trees, each grown on a bootstrap of the rows."""

    max_features: int | float | str | None = 1.0

    _tree_class = trees.DecisionTreeRegressor
    oob_permutation_importance = methods.oob_permutation_importance


@public
class ExtraTreesClassifier(Classifier, Forest):
    """Classifies with trees that try one random threshold for each feature."""

    max_features: int | float | str | None = "sqrt"
    bootstrap: bool = False

    _tree_class = trees.ExtraTreeClassifier
    oob_permutation_importance = methods.oob_permutation_importance


@public
class ExtraTreesRegressor(Regressor, Forest):
    """Predicts numbers with trees that try one random threshold for each feature."""

    max_features: int | float | str | None = 1.0
    bootstrap: bool = False

    _tree_class = trees.ExtraTreeRegressor
    oob_permutation_importance = methods.oob_permutation_importance
