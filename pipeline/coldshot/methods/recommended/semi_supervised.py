"""`semi_supervised`: `transductive`, held to the labels of the shots."""

from coldshot.methods.recommended import few_shot, transductive
from coldshot.methods.recommended.clustering import Clustering
from coldshot.methods.recommended.evidence import Evidence
from coldshot.methods.recommended.head import Head

ENOUGH_SHOTS = 4  # of every class, with which no other start is needed
LEAST_LEAD = 2  # in shots that are right, for the start from the shots. One odd shot should not decide


def fit(evidence: Evidence) -> Head | None:
    """None without shots.

    EM ends near where it starts. From the shots, the classes that have some may take the images of those that have
    none. From `transductive`, clusters may keep a wrong name. So it runs from both, and the shots choose.
    """
    if not evidence.shots or len(evidence.classes) == 1 or evidence.unlabelled().is_too_few:
        return few_shot.fit(evidence)
    clustering = Clustering(evidence, shots := few_shot.Labelled(evidence.shots, evidence))
    found = clustering.run(clustering.start)
    if shots.counts.min() < ENOUGH_SHOTS:
        other = clustering.run(transductive.fit(evidence)._replace(temperature=1.0))
        found = found if clustering.shots_right(found) - clustering.shots_right(other) >= LEAST_LEAD else other
    return clustering.finished(found)
