"""Run zero_shot, transductive and few_shot, and the baselines that are turned on."""

from coldshot.config.params import load_params
from coldshot.project.layout import PARAMS
from coldshot.project.stage import dataset_stage
from coldshot.steps.recommending import recommend
from coldshot.steps.teaching import Lessons
from coldshot.store.outputs.tables import write_table

with dataset_stage() as paths:
    params = load_params(PARAMS)
    found = recommend(Lessons(paths, params.fewshot), params.predict.baselines)
    write_table(paths.recommended, found.rankings)
    write_table(paths.beliefs, found.beliefs)
    write_table(paths.shot_choices, found.choices)
