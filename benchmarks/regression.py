"""scikit-learn's logistic regression on a project's vectors, as a peer. It comes with the extra `peers`."""

from typing import Any

import numpy as np

from coldshot.methods.arrays import Floats, Indices
from coldshot.methods.suspects import standardised

PENALTIES = [1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]  # for features of a total variance of 1 or 2


def joined(*parts: Floats) -> Floats:
    """Vectors and any detail, each centred and at the same total variance."""
    return np.concatenate([standardised(part) for part in parts], axis=1)


def tuned_regression(features: Floats, labels: Indices, scoring: str) -> Any:
    """Fitted, with the penalty that five-fold cross-validation on these labels prefers."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    search = GridSearchCV(LogisticRegression(max_iter=1000), {"alpha": PENALTIES}, scoring=scoring)
    return search.fit(features, labels).best_estimator_
