# Edit a value, then run `dvc repro`: only the stages that read it run again.
# Settings that change no result (device, workers, the pool's place) are COLDSHOT_* variables instead.

model:
  # A name on the Hugging Face Hub, or a folder: CLIP, SigLIP, SigLIP 2 or another dual encoder.
  name: google/siglip2-base-patch16-224
  # A Hub commit, tag or branch. null is coldshot's pinned commit for the two SigLIP base models, else main.
  revision: null
  # fast: 16-bit arithmetic where the hardware is quicker at it. exact: fp32.
  precision: fast

prompts:
  # general (80 templates), small (8, for a CPU with many classes), openai (OpenAI's 80, by a download), a file,
  # or a list such as ["a photo of a {}."].
  # A file holds one template a line, or is CLIP_benchmark's JSON; FILE.json#KEY picks one of its lists.
  templates: general
  # unit_mean: the cosine to the mean of the templates' unit vectors. mean_cosine: the mean of their cosines.
  ensemble: unit_mean

predict:
  # The method behind predictions.csv. bare: the class name alone. templates: the ensemble of the templates.
  # hierarchy and hierarchy_templates re-rank those two as the paper does;
  # hierarchy_blended and hierarchy_blended_templates keep their score in the sum.
  method: templates

confidence:
  # An image is flagged when its class changes with the templates or the view. This many sets of templates must agree.
  # null is the authors' four classifiers: the bare name, all templates, their first half and their second half.
  template_sets: null
  # Any of flipped, upside_down, rotated and cropped. Each costs one more vector for each image.
  views: [flipped]
  # predictions.csv marks an image low_confidence when it is flagged, or its class has less than this probability.
  threshold: 0.5
  # Report the accuracy that is left after setting aside these percentages of the least sure images.
  abstain: [10, 20, 30]

hierarchy:
  # false leaves out the hierarchy methods, and encodes no phrase for them.
  enabled: true
  # How many of a flagged image's best classes are re-ranked.
  top_k: 5
  # Add the class's parent to each name.
  top_down: true
  # Try the names of the class's children too.
  bottom_up: true
  # The blended methods add this many times the base cosine.
  blend: 2.0
  # The keys below change which texts exist, so they may need the model.
  # The blended methods put each phrase in this template.
  blend_template: "a photo of a {}."
  # How a parent joins a name. The paper's text has "{name} {parent}".
  phrase: "{name} which is a kind of {parent}"
  # The most children of a class to take from WordNet. null takes all.
  max_children: 10
  # These say too little to be a parent.
  abstract: [entity, physical entity, abstraction, thing, object, whole, natural object, artifact, matter, substance,
    solid, part, instrumentality, living thing, organism, causal agent, attribute, relation, group, measure,
    psychological feature]
  # The share of WordNet's names to drop as rare words; the paper has 0.6. It encodes each name in each template.
  prune: 0.0
  # Your own WordNet in NLTK's format, as a folder or a zip file. null is the WordNet 3.0 that coldshot ships.
  wordnet: null

# One block for each dataset; its name is the folder under results/. Only `images` is required.
datasets:
  demo:
    # A folder (train/ and test/ or val/, class folders, or flat and unlabelled), or a Parquet file of images.
    images: demo/fashion-mnist.parquet
    # One name a line, or a table with the columns id and name. null takes the names from the labels.
    # Or a preset: imagenet, imagenet-v2, imagenet-r, imagenet-a or imagenet-sketch.
    classes: null
    # This dataset's own templates. null uses prompts.templates.
    templates: null
    # A table with the columns class, and wnid or parent and children; or an edited copy of results/<name>/senses.csv.
    hierarchy: null
    # The split to label. null takes test, else val, else every image.
    split: null
    # false ignores the labels, for subfolders that are not classes.
    labelled: true
