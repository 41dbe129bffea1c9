# DVC cannot watch users' files, a model or installed code, so `inputs` writes a fingerprint of each,
# and the other stages depend on those. A dataset's optional params reach its stages the same way.
# The stages that check the user's files against the classes come before the images are encoded.
stages:
  inputs:
    desc: Check params.yaml, and fingerprint the images, the user's other files, the model and the code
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
        - fingerprints/datasets/${key}/hints.json
        - fingerprints/datasets/${key}/hierarchy.json
        - fingerprints/wordnet.json
        - cache/${key}/labels.parquet
      outs:
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet

  given:
    foreach: ${datasets}
    do:
      desc: Match the label files to the images and the classes, and check the params that name classes
      cmd: python stages/given.py ${key}
      deps:
        - fingerprints/code/given.json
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
      cmd: python stages/embed_prompts.py ${key}
      deps:
        - fingerprints/code/embed_prompts.json
        - fingerprints/model.json
        - cache/${key}/prompts.parquet
      params:
        - model.precision
      outs:
        - cache/${key}/prompt_vectors

  wordnet:
    foreach: ${datasets}
    do:
      desc: Find each class in WordNet, or in the hierarchy file
      cmd: python stages/wordnet.py ${key}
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
      cmd: python stages/describe.py ${key}
      deps:
        - fingerprints/code/describe.json
        - fingerprints/wordnet.json
        - fingerprints/datasets/${key}/descriptions.json
        - fingerprints/datasets/${key}/templates.json
        - cache/${key}/classes.parquet
        - cache/${key}/relatives.parquet
      params:
        - describe.enabled
        - describe.model
        - describe.endpoint
        - describe.domain
        - describe.attributes
        - describe.attributes_prompt
        - describe.sentences_prompt
        - describe.temperature
        - describe.max_tokens
        - vdt.template
        - vdt.random_words
      outs:
        - cache/${key}/sentences.parquet
        - cache/${key}/replies
        - results/${key}/descriptions

  embed_images:
    foreach: ${datasets}
    do:
      desc: Encode the images to label, in each view, unless the pool has them
      cmd: python stages/embed_images.py ${key}
      deps:
        - fingerprints/code/embed_images.json
        - fingerprints/model.json
        - cache/${key}/manifest.parquet
      params:
        - model.precision
        - confidence.views
        - datasets.${key}.images
      outs:
        - cache/${key}/image_vectors

  embed_wordnet:
    foreach: ${datasets}
    do:
      desc: Join the names to their parents, and encode those phrases, unless the pool has them
      cmd: python stages/embed_wordnet.py ${key}
      deps:
        - fingerprints/code/embed_wordnet.json
        - fingerprints/model.json
        - fingerprints/datasets/${key}/templates.json
        - cache/${key}/classes.parquet
        - cache/${key}/relatives.parquet
      params:
        - model.precision
        - hierarchy.enabled
        - hierarchy.blend_template
        - hierarchy.phrase
        - hierarchy.max_children
        - hierarchy.abstract
        - hierarchy.prune
      outs:
        - cache/${key}/wordnet_vectors

  embed_descriptions:
    foreach: ${datasets}
    do:
      desc: Encode the sentences, unless the pool has them
      cmd: python stages/embed_descriptions.py ${key}
      deps:
        - fingerprints/code/embed_descriptions.json
        - fingerprints/model.json
        - cache/${key}/sentences.parquet
      params:
        - model.precision
      outs:
        - cache/${key}/description_vectors

  embed_views:
    foreach: ${datasets}
    do:
      desc: Draw the shots, and encode a few views of each, unless the pool has them
      cmd: python stages/embed_views.py ${key}
      deps:
        - fingerprints/code/embed_views.json
        - fingerprints/model.json
        - fingerprints/shots.json
        - cache/${key}/manifest.parquet
      params:
        - model.precision
        - fewshot.views
        - datasets.${key}.images
      outs:
        - cache/${key}/view_vectors

  thumbnails:
    foreach: ${datasets}
    do:
      desc: Store a small picture of each image to label
      cmd: python stages/thumbnails.py ${key}
      deps:
        - fingerprints/code/thumbnails.json
        - cache/${key}/manifest.parquet
      params:
        - datasets.${key}.images
      outs:
        - cache/${key}/thumbnails

  classify:
    foreach: ${datasets}
    do:
      desc: Rank the classes for each image, by bare names, by all templates and by each one
      cmd: python stages/classify.py ${key}
      deps:
        - fingerprints/code/classify.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/image_vectors
      params:
        - prompts.ensemble
      outs:
        - cache/${key}/rankings.parquet
        - cache/${key}/votes.parquet

  confidence:
    foreach: ${datasets}
    do:
      desc: Flag the images whose class changes with the templates or the view
      cmd: python stages/confidence.py ${key}
      deps:
        - fingerprints/code/confidence.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/image_vectors
      params:
        - prompts.ensemble
        - confidence.template_sets
        - confidence.views
      outs:
        - cache/${key}/flags.parquet

  rerank:
    foreach: ${datasets}
    do:
      desc: Re-rank the flagged images' best classes by their parents and children
      cmd: python stages/rerank.py ${key}
      deps:
        - fingerprints/code/rerank.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/image_vectors
        - cache/${key}/wordnet_vectors
        - cache/${key}/rankings.parquet
        - cache/${key}/flags.parquet
      params:
        - prompts.ensemble
        - hierarchy.top_k
        - hierarchy.top_down
        - hierarchy.bottom_up
        - hierarchy.blend
      outs:
        - cache/${key}/reranked.parquet

  vdt:
    foreach: ${datasets}
    do:
      desc: Rank the classes for each image, by each set of descriptions
      cmd: python stages/vdt.py ${key}
      deps:
        - fingerprints/code/vdt.json
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/image_vectors
      params:
        - vdt.renormalise
      outs:
        - cache/${key}/described.parquet

  adapters:
    foreach: ${datasets}
    do:
      desc: Train the few-shot adapters
      cmd: python stages/adapters.py ${key}
      deps:
        - fingerprints/code/adapters.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/view_vectors
      params:
        - fewshot.adapters
        - fewshot.settings
        - fewshot.shots
        - fewshot.seeds
        - fewshot.betas
        - fewshot.steps
        - fewshot.learning_rate
      outs:
        - results/${key}/adapters
        - results/${key}/attention.csv

  fewshot:
    foreach: ${datasets}
    do:
      desc: Apply each trained adapter to the images
      cmd: python stages/fewshot.py ${key}
      deps:
        - fingerprints/code/fewshot.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/classes.parquet
        - cache/${key}/prompts.parquet
        - cache/${key}/prompt_vectors
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/image_vectors
        - results/${key}/adapters
      params:
        - prompts.ensemble
        - vdt.renormalise
      outs:
        - cache/${key}/adapted.parquet
        - cache/${key}/choices.parquet

  recommended:
    foreach: ${datasets}
    do:
      desc: Run zero_shot, transductive and few_shot, and the baselines that are turned on
      cmd: python stages/recommended.py ${key}
      deps:
        - fingerprints/code/recommended.json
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
      params:
        - predict.baselines
        - fewshot.settings
        - fewshot.shots
        - fewshot.seeds
      outs:
        - cache/${key}/recommended.parquet
        - cache/${key}/beliefs.parquet
        - cache/${key}/shot_choices.parquet

  evaluate:
    foreach: ${datasets}
    do:
      desc: Write the predictions, and score them where there are labels
      cmd: python stages/evaluate.py ${key}
      deps:
        - fingerprints/code/evaluate.json
        - fingerprints/datasets/${key}/hints.json
        - fingerprints/datasets/${key}/halves.json
        - cache/${key}/manifest.parquet
        - cache/${key}/classes.parquet
        - cache/${key}/image_vectors/skipped.parquet
        - cache/${key}/rankings.parquet
        - cache/${key}/votes.parquet
        - cache/${key}/flags.parquet
        - cache/${key}/reranked.parquet
        - cache/${key}/described.parquet
        - cache/${key}/adapted.parquet
        - cache/${key}/choices.parquet
        - cache/${key}/given.parquet
        - cache/${key}/recommended.parquet
        - cache/${key}/beliefs.parquet
        - cache/${key}/shot_choices.parquet
      params:
        - predict.method
        - confidence.threshold
        - confidence.abstain
        - confidence.coverage
        - confidence.precision
      outs:
        - results/${key}/predictions.csv
        - results/${key}/predictions.parquet
        - results/${key}/confidence.csv
        - results/${key}/failures.csv
        - results/${key}/differences.csv
        - results/${key}/fewshot.csv
        - results/${key}/skipped.csv
        - results/${key}/duplicates.csv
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

  report:
    foreach: ${datasets}
    do:
      desc: Write the report
      cmd: python stages/report.py ${key}
      deps:
        - fingerprints/code/report.json
        - fingerprints/model.json
        - cache/${key}/manifest.parquet
        - cache/${key}/classes.parquet
        - cache/${key}/sentences.parquet
        - cache/${key}/description_vectors
        - cache/${key}/wordnet_vectors
        - cache/${key}/image_vectors
        - cache/${key}/thumbnails
        - results/${key}/metrics.json
        - results/${key}/predictions.parquet
        - results/${key}/risk_coverage.csv
        - results/${key}/fewshot.csv
      outs:
        - results/${key}/report.html
        - results/${key}/per_class.csv
        - results/${key}/suspects.csv
        - results/${key}/changed.csv
        - cache/_figures/${key}.json
        # This keeps the stage out of the run-cache, which would bring back a comparison with an older commit.
        - results/${key}/changes.json:
            cache: false

  summary:
    desc: Set the datasets side by side
    cmd: python stages/summary.py
    deps:
      - fingerprints/code/summary.json
      - fingerprints/datasets.json
      - cache/_figures
    outs:
      - results/summary.html
      - results/summary.csv
