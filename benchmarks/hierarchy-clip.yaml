# Table 1 of Hierarchy-CLIP (Ge et al. 2023), as a params.yaml. docs/papers.md says how to run it.
# The images' paths are found under COLDSHOT_DATA_ROOT; or write them out in full.
# Keys that are left out have their defaults.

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

model: {name: openai/clip-vit-base-patch16, precision: exact}
predict: {method: hierarchy}
prompts: {templates: openai, contexts: null}
confidence: {views: [flipped], abstain: [18, 21, 27]}
hierarchy: {top_k: 5, prune: 0.6}
fewshot: {shots: []}
