"""`semi_supervised`: `transductive`, held to the labels of the shots."""

from coldshot.methods.recommended import few_shot
from coldshot.methods.recommended.clustering import Clustering
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import Head

MODE = 0
MARGIN = 0.0


def fit(evidence: Evidence) -> Head | None:
    """None without shots.

    EM ends near where it starts. From the shots, the classes that have some may take the images of those that have
    none. From `transductive`, clusters may keep a wrong name. So it runs from both, and the shots choose.
    """
    if not evidence.shots or evidence.unlabelled().is_too_few:
        return few_shot.fit(evidence)
    clustering = Clustering(evidence, few_shot.Labelled(evidence.shots, evidence))
    alone = Clustering(evidence, None)
    found = [clustering.run(start) for start in (alone.run(alone.start).head, clustering.start)]
    if MODE:
        return clustering.finished(found[MODE - 1])
    a, b = map(clustering.shots_right, found)
    return clustering.finished(found[b > a + MARGIN * (1 - a)])
