# Tables 3 to 5 of the VDT paper (Maniparambil et al. 2023), as a params.yaml. docs/papers.md says how to run it.
# The images' paths are CoOp's, and are found under COLDSHOT_DATA_ROOT; or write them out in full.

model:
  name: openai/clip-vit-base-patch16
  revision: null
  precision: exact

prompts:
  templates: general
  contexts: null
  ensemble: unit_mean

predict:
  method: vdt
  baselines: []

confidence:
  template_sets: null
  views: []
  threshold: 0.5
  abstain: [10, 20, 30]
  coverage: 0.9
  precision: 0.95

hierarchy:
  enabled: false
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
  prune: 0.0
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
  settings: [base_to_new]
  shots: [16]
  seeds: [0, 1, 2]
  betas: [0.2, 0.5]
  steps: 100
  learning_rate: 0.0003
  views: 2
  max_shots: 16
  max_seeds: 3

datasets:
  imagenet: {images: imagenet/images, classes: imagenet, templates: vdt/imagenet, descriptions: vdt/imagenet}
  caltech-101: {images: caltech-101, templates: vdt/caltech-101, descriptions: vdt/caltech-101}
  oxford_pets: {images: oxford_pets, templates: vdt/oxford_pets, descriptions: vdt/oxford_pets}
  stanford_cars: {images: stanford_cars, templates: vdt/stanford_cars, descriptions: vdt/stanford_cars}
  oxford_flowers: {images: oxford_flowers, templates: vdt/oxford_flowers, descriptions: vdt/oxford_flowers}
  food-101: {images: food-101, templates: vdt/food-101, descriptions: vdt/food-101}
  fgvc_aircraft: {images: fgvc_aircraft, templates: vdt/fgvc_aircraft, descriptions: vdt/fgvc_aircraft}
  sun397: {images: sun397, templates: vdt/sun397, descriptions: vdt/sun397}
  dtd: {images: dtd, templates: vdt/dtd, descriptions: vdt/dtd}
  eurosat: {images: eurosat, templates: vdt/eurosat, descriptions: vdt/eurosat}
  ucf101: {images: ucf101, templates: vdt/ucf101, descriptions: vdt/ucf101}
  cub: {images: CUB_200_2011, new_classes: vdt/cub, templates: vdt/cub, descriptions: vdt/cub}
