# OpenAI's ImageNet class names and templates (Radford et al. 2021), as CLIP_benchmark keeps them under the MIT licence.
source: https://raw.githubusercontent.com/LAION-AI/CLIP_benchmark/48de38c1689fa6d8b4dd53e3370c669c3bb18117/clip_benchmark/datasets
list: imagenet1k
files:
  classes:
    name: en_classnames.json
    sha256: 73d279021a4bc88059884d01fae66c35ec33793ede8bc9ae54c46632625c4993
  templates:
    name: en_zeroshot_classification_templates.json
    sha256: b78cc883ce1d6aefd304f180046ee25e778d627e099222fbcc57f01657c53c31

# `folders` is what the class folders are named for. `subset` is a column of imagenet.csv, which lists the classes
# of ILSVRC 2012 (Russakovsky et al. 2015) in order, and marks those of ImageNet-R and -A (Hendrycks et al. 2021).
classes:
  imagenet: {folders: wnid}
  imagenet-v2: {folders: index}
  imagenet-r: {folders: wnid, subset: r}
  imagenet-a: {folders: wnid, subset: a}
  imagenet-sketch: {folders: wnid}

# `only` picks templates by their place in the list, from 0.
templates:
  openai: {}
  openai7: {only: [73, 7, 44, 69, 35, 67, 64]}
