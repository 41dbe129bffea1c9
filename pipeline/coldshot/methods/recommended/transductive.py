"""`transductive`: the Gaussian classes fitted to unlabelled images, by EM. Their sizes are estimated."""

from coldshot.methods.recommended import zero_shot
from coldshot.methods.recommended.clustering import Clustering
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import Head


def fit(evidence: Evidence) -> Head:
    images, proportions = evidence.unlabelled(), evidence.proportions
    if images.is_too_few:
        return zero_shot.fit(evidence)
    if (key := b"" if proportions is None else proportions.tobytes()) not in images.heads:
        clustering = Clustering(evidence, None)
        images.heads[key] = clustering.finished(clustering.run(clustering.start))
    return images.heads[key]
