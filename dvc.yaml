# DVC cannot watch users' files, a model or installed code, so `inputs` writes a fingerprint of each,
# and the other stages depend on those. A dataset's optional params reach its stages the same way.
stages:
  inputs:
    desc: Check params.yaml, and fingerprint the images, class lists, templates, model and code
    cmd: python stages/inputs.py
    always_changed: true
    outs:
      - fingerprints:
          cache: false
          persist: true

  manifest:
    foreach: ${datasets}
    do:
      desc: List the images with their hashes, splits and labels
      cmd: python stages/manifest.py ${key}
      deps:
        - fingerprints/code/manifest.json
        - fingerprints/datasets/${key}/images.json
      outs:
        - cache/${key}/manifest.parquet
        - cache/${key}/labels.parquet

  prompts:
    foreach: ${datasets}
    do:
      desc: Make the class table, and fill each template with each class name
      cmd: python stages/prompts.py ${key}
      deps:
        - fingerprints/code/prompts.json
        - fingerprints/datasets/${key}/classes.json
        - fingerprints/datasets/${key}/templates.json
        - cache/${key}/labels.parquet
      outs:
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet

  embed_images:
    foreach: ${datasets}
    do:
      desc: Encode the images to label, raw and flipped, unless the pool has them
      cmd: python stages/embed_images.py ${key}
      deps:
        - fingerprints/code/embed_images.json
        - fingerprints/model.json
        - cache/${key}/manifest.parquet
      params:
        - model.precision
        - datasets.${key}.images
      outs:
        - cache/${key}/image_vectors

  embed_prompts:
    foreach: ${datasets}
    do:
      desc: Encode the prompts, unless the pool has them
      cmd: python stages/embed_prompts.py ${key}
      deps:
        - fingerprints/code/embed_prompts.json
        - fingerprints/model.json
        - cache/${key}/prompts.parquet
      params:
        - model.precision
      outs:
        - cache/${key}/prompt_vectors

  classify:
    foreach: ${datasets}
    do:
      desc: Rank the classes for each image, by bare names and by templates
      cmd: python stages/classify.py ${key}
      deps:
        - fingerprints/code/classify.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/image_vectors
      outs:
        - cache/${key}/rankings.parquet

  evaluate:
    foreach: ${datasets}
    do:
      desc: Write the predictions, and score them where there are labels
      cmd: python stages/evaluate.py ${key}
      deps:
        - fingerprints/code/evaluate.json
        - cache/${key}/manifest.parquet
        - cache/${key}/classes.parquet
        - cache/${key}/image_vectors/skipped.parquet
        - cache/${key}/rankings.parquet
      params:
        - predict.method
        - confidence.threshold
      outs:
        - results/${key}/predictions.csv
        - results/${key}/predictions.parquet
        - results/${key}/skipped.csv
        - results/${key}/duplicates.csv
      metrics:
        - results/${key}/metrics.json:
            cache: false
