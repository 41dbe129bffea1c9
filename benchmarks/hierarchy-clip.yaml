# Table 1 of Hierarchy-CLIP (Ge et al. 2023), as a params.yaml. docs/hierarchy.md says how to run it.
# The images' paths are found under COLDSHOT_DATA_ROOT; or write them out in full.

model:
  name: openai/clip-vit-base-patch16
  revision: null
  precision: exact

prompts:
  templates: openai
  ensemble: unit_mean

predict:
  method: hierarchy

confidence:
  template_sets: null
  views: [flipped]
  threshold: 0.5
  abstain: [18, 21, 27]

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
