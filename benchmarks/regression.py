"""scikit-learn's logistic regression on a project's vectors, as a peer. It comes with the extra `peers`."""

from typing import Any

import numpy as np

from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.suspects import standardised

INVERSE_PENALTIES = [1, 3, 10, 30, 100, 300, 1000]  # for features of a total variance of 1 or 2


def joined(*parts: Floats) -> Floats:
    """Vectors and any detail, each centred and at the same total variance."""
    return np.concatenate([standardised(part) for part in parts], axis=1)


def tuned_regression(features: Floats, labels: Indices, scoring: str) -> Any:
    """Fitted, with the penalty that five-fold cross-validation on these labels prefers."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": INVERSE_PENALTIES}, scoring=scoring)
    return search.fit(features, labels).best_estimator_
