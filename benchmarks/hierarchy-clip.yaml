# Table 1 of Hierarchy-CLIP (Ge et al. 2023), as a params.yaml. docs/papers.md says how to run it.
# The images' paths are found under COLDSHOT_DATA_ROOT; or write them out in full.

model:
  name: openai/clip-vit-base-patch16
  revision: null
  precision: exact

prompts:
  templates: openai
  contexts: null
  ensemble: unit_mean

predict:
  method: hierarchy
  baselines: []

confidence:
  template_sets: null
  views: [flipped]
  threshold: 0.5
  abstain: [18, 21, 27]
  coverage: 0.9
  precision: 0.95

hierarchy:
  enabled: true
  top_k: 5
  top_down: true
  bottom_up: true
  blend: 2.0
  blend_template: "a photo of a {}."
  phrase: "{name} which is a kind of {parent}"
  max_children: 10
  abstract: [entity, physical entity, abstraction, thing, object, whole, natural object, artifact, matter, substance,
    solid, part, instrumentality, living thing, organism, causal agent, attribute, relation, group, measure,
    psychological feature]
  prune: 0.6
  wordnet: null

describe:
  enabled: false
  model: gpt-5.4-mini
  endpoint: null
  domain: photographs
  attributes: 10
  attributes_prompt: >-
    I must sort images into classes. The images are {domain}. The classes include {classes}.
    List {count} attributes that would best tell these classes apart. Each must be visible in one still image,
    apply to every class, and have a name of one to three words. Answer in JSON.
  sentences_prompt: >-
    Describe how the class {name} looks in images that are {domain}. For each of the attributes {attributes},
    write one sentence of at most 20 words. Say only what is visible in one still image: no sound, motion,
    history or use. Answer in JSON, with the attributes as keys.
  temperature: null
  max_tokens: 8192
  max_requests: 1100
  concurrency: 8

vdt:
  template: "a photo of a {}."
  renormalise: false
  random_words: 4

fewshot:
  adapters: [clip_a_self, clip_adapter]
  settings: [all, base_to_new]
  shots: []
  seeds: [0, 1, 2]
  betas: [0.2, 0.5]
  steps: 100
  learning_rate: 0.0003
  views: 2
  max_shots: 16
  max_seeds: 3

datasets:
  imagenet: {images: imagenet/val, classes: imagenet}
  imagenet-v2: {images: imagenetv2-matched-frequency-format-val, classes: imagenet-v2}
  imagenet-sketch: {images: sketch, classes: imagenet-sketch}
  # Scored over their own 200 classes, as is usual.
  imagenet-r: {images: imagenet-r, classes: imagenet-r}
  imagenet-a: {images: imagenet-a, classes: imagenet-a}
  # Scored over all 1,000, which the paper's figures seem to be. These reuse the vectors of the two above.
  imagenet-r-1000: {images: imagenet-r, classes: imagenet}
  imagenet-a-1000: {images: imagenet-a, classes: imagenet}
