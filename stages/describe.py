"""Gather the descriptions of the classes, from files and, if it is turned on, from a language model."""

from coldshot.config.params import load_params
from coldshot.files import read_json
from coldshot.project.layout import PARAMS, WORDNET_FINGERPRINT
from coldshot.project.stage import dataset_stage
from coldshot.steps.describing import describe

with dataset_stage() as paths:
    templates = read_json(paths.templates_fingerprint)["templates"]
    files, wordnet = read_json(paths.descriptions_fingerprint), read_json(WORDNET_FINGERPRINT)
    describe(paths, load_params(PARAMS), files, templates, wordnet)
