"""`transductive`: the Gaussian classes fitted to unlabelled images, by EM. Their sizes are estimated."""

from coldshot.methods.recommended import zero_shot
from coldshot.methods.recommended.clustering import Clustering
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import Head


def fit(evidence: Evidence) -> Head:
    if evidence.unlabelled().is_too_few:
        return zero_shot.fit(evidence)
    clustering = Clustering(evidence, None)
    return clustering.finished(clustering.run(clustering.start))
