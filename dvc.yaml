# DVC cannot watch users' files, a model or installed code, and would miss an edit of params.yaml during a run.
# So `inputs` writes a fingerprint of each, and of the params that each stage reads, and the stages depend on those.
# The stages that check the user's files against the classes come before the images are encoded.
stages:
  inputs:
    desc: Check params.yaml, and fingerprint the params, the images, the user's other files, the model and the code
    cmd: coldshot stage inputs
    always_changed: true
    outs:
      - fingerprints:
          cache: false
          persist: true

  manifest:
    foreach: ${datasets}
    do:
      desc: List the images with their hashes, splits and labels
      cmd: coldshot stage manifest ${key}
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
      cmd: coldshot stage prompts ${key}
      deps:
        - fingerprints/code/prompts.json
        - fingerprints/datasets/${key}/classes.json
        - fingerprints/datasets/${key}/templates.json
        - fingerprints/datasets/${key}/hints.json
        - fingerprints/datasets/${key}/hierarchy.json
        - fingerprints/wordnet.json
        - cache/${key}/labels.parquet
      outs:
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet

  label_files:
    foreach: ${datasets}
    do:
      desc: Match the label files to the images and the classes, and check the params that name classes
      cmd: coldshot stage label_files ${key}
      deps:
        - fingerprints/code/label_files.json
        - fingerprints/datasets/${key}/labels.json
        - fingerprints/datasets/${key}/hints.json
        - fingerprints/datasets/${key}/halves.json
        - fingerprints/datasets/${key}/proportions.json
        - cache/${key}/manifest.parquet
        - cache/${key}/classes.parquet
      outs:
        - cache/${key}/given.parquet

  embed_prompts:
    foreach: ${datasets}
    do:
      desc: Encode the prompts, unless the pool has them
      cmd: coldshot stage embed_prompts ${key}
      deps:
        - fingerprints/code/embed_prompts.json
        - fingerprints/params/embed_prompts.json
        - fingerprints/model.json
        - cache/${key}/prompts.parquet
      outs:
        - cache/${key}/prompt_vectors

  wordnet:
    foreach: ${datasets}
    do:
      desc: Find each class in WordNet, or in the hierarchy file
      cmd: coldshot stage wordnet ${key}
      deps:
        - fingerprints/code/wordnet.json
        - fingerprints/wordnet.json
        - fingerprints/datasets/${key}/hierarchy.json
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
      outs:
        - cache/${key}/relatives.parquet
        - results/${key}/senses.csv

  describe:
    foreach: ${datasets}
    do:
      desc: Gather the classes' descriptions, from files and, if it is turned on, from a language model
      cmd: coldshot stage describe ${key}
      deps:
        - fingerprints/code/describe.json
        - fingerprints/params/describe.json
        - fingerprints/wordnet.json
        - fingerprints/datasets/${key}/descriptions.json
        - fingerprints/datasets/${key}/templates.json
        - cache/${key}/classes.parquet
        - cache/${key}/relatives.parquet
      outs:
        - cache/${key}/sentences.parquet
        - cache/${key}/replies
        - results/${key}/descriptions

  embed_images:
    foreach: ${datasets}
    do:
      desc: Encode the images to label, in each view, unless the pool has them, and make their thumbnails
      cmd: coldshot stage embed_images ${key}
      deps:
        - fingerprints/code/embed_images.json
        - fingerprints/params/embed_images.json
        - fingerprints/datasets/${key}/decoder.json
        - fingerprints/model.json
        - cache/${key}/manifest.parquet
      outs:
        - cache/${key}/image_vectors
        - cache/${key}/thumbnails

  embed_wordnet:
    foreach: ${datasets}
    do:
      desc: Join the names to their parents, and encode those phrases, unless the pool has them
      cmd: coldshot stage embed_wordnet ${key}
      deps:
        - fingerprints/code/embed_wordnet.json
        - fingerprints/params/embed_wordnet.json
        - fingerprints/model.json
        - fingerprints/datasets/${key}/templates.json
        - cache/${key}/classes.parquet
        - cache/${key}/relatives.parquet
      outs:
        - cache/${key}/wordnet_vectors

  embed_descriptions:
    foreach: ${datasets}
    do:
      desc: Encode the sentences, unless the pool has them
      cmd: coldshot stage embed_descriptions ${key}
      deps:
        - fingerprints/code/embed_descriptions.json
        - fingerprints/params/embed_descriptions.json
        - fingerprints/model.json
        - cache/${key}/sentences.parquet
      outs:
        - cache/${key}/description_vectors

  embed_views:
    foreach: ${datasets}
    do:
      desc: Draw the shots, and encode a few views of each, unless the pool has them
      cmd: coldshot stage embed_views ${key}
      deps:
        - fingerprints/code/embed_views.json
        - fingerprints/params/embed_views.json
        - fingerprints/datasets/${key}/decoder.json
        - fingerprints/model.json
        - fingerprints/shots.json
        - cache/${key}/manifest.parquet
      outs:
        - cache/${key}/view_vectors

  embed_train:
    foreach: ${datasets}
    do:
      desc: Encode the labelled training images, up to fewshot.max_train of a class, unless the pool has them
      cmd: coldshot stage embed_train ${key}
      deps:
        - fingerprints/code/embed_train.json
        - fingerprints/params/embed_train.json
        - fingerprints/datasets/${key}/decoder.json
        - fingerprints/model.json
        - fingerprints/train.json
        - cache/${key}/manifest.parquet
      outs:
        - cache/${key}/train_vectors

  templates:
    foreach: ${datasets}
    do:
      desc: Rank the classes for each image, by bare names, by each set of templates and by each single one
      cmd: coldshot stage templates ${key}
      deps:
        - fingerprints/code/templates.json
        - fingerprints/params/templates.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/image_vectors
      outs:
        - cache/${key}/scores/templates.parquet
        - cache/${key}/votes.parquet

  confidence:
    foreach: ${datasets}
    do:
      desc: Flag the images whose class changes with the templates or the view
      cmd: coldshot stage confidence ${key}
      deps:
        - fingerprints/code/confidence.json
        - fingerprints/params/confidence.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/image_vectors
      outs:
        - cache/${key}/flags.parquet

  rerank:
    foreach: ${datasets}
    do:
      desc: Re-rank the flagged images' best classes by their parents and children
      cmd: coldshot stage rerank ${key}
      deps:
        - fingerprints/code/rerank.json
        - fingerprints/params/rerank.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/image_vectors
        - cache/${key}/wordnet_vectors
        - cache/${key}/scores/templates.parquet
        - cache/${key}/flags.parquet
      outs:
        - cache/${key}/scores/rerank.parquet

  adapters:
    foreach: ${datasets}
    do:
      desc: Train the few-shot adapters
      cmd: coldshot stage adapters ${key}
      deps:
        - fingerprints/code/adapters.json
        - fingerprints/params/adapters.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/view_vectors
      outs:
        - results/${key}/adapters
        - results/${key}/attention.csv

  vdt:
    foreach: ${datasets}
    do:
      desc: Rank the classes for each image, by each set of descriptions and by each trained adapter
      cmd: coldshot stage vdt ${key}
      deps:
        - fingerprints/code/vdt.json
        - fingerprints/params/vdt.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/image_vectors
        - results/${key}/adapters
      outs:
        - cache/${key}/scores/vdt.parquet

  recommended:
    foreach: ${datasets}
    do:
      desc: Fit the recommended methods, and apply them to the images
      cmd: coldshot stage recommended ${key}
      deps:
        - fingerprints/code/recommended.json
        - fingerprints/params/recommended.json
        - fingerprints/model.json
        - fingerprints/datasets/${key}/hints.json
        - fingerprints/datasets/${key}/halves.json
        - fingerprints/datasets/${key}/proportions.json
        - cache/${key}/classes.parquet
        - cache/${key}/given.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/image_vectors
        - cache/${key}/view_vectors
        - cache/${key}/train_vectors
      outs:
        - cache/${key}/classifier
        - cache/${key}/scores/recommended.parquet

  baselines:
    foreach: ${datasets}
    do:
      desc: Run the published methods that predict.baselines names
      cmd: coldshot stage baselines ${key}
      deps:
        - fingerprints/code/baselines.json
        - fingerprints/params/baselines.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/classes.parquet
        - cache/${key}/given.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/image_vectors
        - cache/${key}/view_vectors
      outs:
        - cache/${key}/scores/baselines.parquet

  own_methods:
    foreach: ${datasets}
    do:
      desc: Run the project's own methods, in methods/
      cmd: coldshot stage own_methods ${key}
      deps:
        - fingerprints/code/own_methods.json
        - fingerprints/params/own_methods.json
        - fingerprints/methods.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/classes.parquet
        - cache/${key}/given.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/image_vectors
        - cache/${key}/view_vectors
      outs:
        - cache/${key}/scores/own_methods.parquet

  suspects:
    foreach: ${datasets}
    do:
      desc: Rank the labels that may be wrong, by cross-validation
      cmd: coldshot stage suspects ${key}
      deps:
        - fingerprints/code/suspects.json
        - cache/${key}/manifest.parquet
        - cache/${key}/classes.parquet
        - cache/${key}/given.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/image_vectors
        - cache/${key}/view_vectors
        - cache/${key}/train_vectors
      outs:
        - cache/${key}/suspects.parquet

  evaluate:
    foreach: ${datasets}
    do:
      desc: Write the predictions, score them where there are labels, and write the report
      cmd: coldshot stage evaluate ${key}
      deps:
        - fingerprints/code/evaluate.json
        - fingerprints/params/evaluate.json
        - fingerprints/model.json
        - fingerprints/datasets/${key}/hints.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/manifest.parquet
        - cache/${key}/classes.parquet
        - cache/${key}/given.parquet
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/wordnet_vectors
        - cache/${key}/image_vectors
        - cache/${key}/view_vectors
        - cache/${key}/suspects.parquet
        - cache/${key}/thumbnails
        - cache/${key}/votes.parquet
        - cache/${key}/flags.parquet
        - cache/${key}/scores/templates.parquet
        - cache/${key}/scores/rerank.parquet
        - cache/${key}/scores/vdt.parquet
        - cache/${key}/scores/recommended.parquet
        - cache/${key}/scores/baselines.parquet
        - cache/${key}/scores/own_methods.parquet
      outs:
        - results/${key}/predictions.csv
        - results/${key}/predictions.parquet
        - results/${key}/report.html
        - results/${key}/confidence.csv
        - results/${key}/failures.csv
        - results/${key}/differences.csv
        - results/${key}/fewshot.csv
        - results/${key}/per_class.csv
        - results/${key}/suspects.csv
        - results/${key}/changed.csv
        - results/${key}/skipped.csv
        - results/${key}/duplicates.csv
        - cache/${key}/decisions.safetensors
        - cache/_figures/${key}.json
        # This keeps the stage out of the run-cache, which would bring back a comparison with an older commit.
        - results/${key}/changes.json:
            cache: false
      metrics:
        - results/${key}/metrics.json:
            cache: false
      plots:
        - results/${key}/risk_coverage.csv:
            template: plots/by_score.json
            title: "${key}: risk against coverage"
            x: coverage
            y: risk
            x_label: images kept, surest first (%)
            y_label: wrong among them (%)
        - results/${key}/roc.csv:
            template: plots/by_score.json
            title: "${key}: ROC"
            x: wrong_kept
            y: right_kept
            x_label: wrong answers kept (%)
            y_label: right answers kept (%)

  summary:
    desc: Set the datasets side by side
    cmd: coldshot stage summary
    deps:
      - fingerprints/code/summary.json
      - fingerprints/datasets.json
      - cache/_figures
    outs:
      - results/summary.html
      - results/summary.csv
