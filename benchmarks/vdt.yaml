# Tables 3 to 5 of the VDT paper (Maniparambil et al. 2023), as a params.yaml. docs/papers.md says how to run it.
# The images' paths are CoOp's, and are found under COLDSHOT_DATA_ROOT; or write them out in full.
# Keys that are left out have their defaults.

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

model: {name: openai/clip-vit-base-patch16, precision: exact}
predict: {method: vdt}
prompts: {templates: general, contexts: null}
confidence: {views: []}
hierarchy: {enabled: false}
fewshot: {adapters: [clip_a_self, clip_adapter], settings: [base_to_new], shots: [16], seeds: [0, 1, 2]}
