# Edit a value, then run `dvc repro`: only the stages that read it run again. A key that you leave out has its default.
# Settings that change no result (device, workers, the pool's place) are COLDSHOT_* variables instead.

# One block for each dataset; its name is the folder under results/. Only `images` is required.
datasets:
  demo:
    # A folder (train/ and test/ or val/, class folders, or flat and unlabelled), a table of paths, a zip, Parquet files,
    # tar shards, CoOp's split JSON, or the folder of FGVC-Aircraft or CUB; on a disk, or at a URL such as s3://...
    images: demo/fashion-mnist.parquet
    # One name a line, or a table with the columns id and name. null takes the names from the labels.
    # Or a preset: imagenet, imagenet-v2, imagenet-r, imagenet-a, imagenet-sketch or eurosat.
    classes: null
    # This dataset's own templates. null uses prompts.templates.
    templates: null
    # A table with the columns class, and wnid or parent and children; or an edited copy of results/<name>/senses.csv.
    hierarchy: null
    # Sentences for each class: a file, a preset such as vdt/dtd, or several sets, as {visual: a.yaml, other: b.json}.
    descriptions: demo/descriptions.yaml
    # What the images are, such as "satellite images of land": a hint for zero_shot, and in place of describe.domain.
    domain: small grey product photos of clothes
    # The ids or names of the new classes in base_to_new. null takes the second half.
    new_classes: null
    # Tables with the columns path and label, such as `coldshot suggest` writes. null reads all in labels/<name>/.
    labels: null
    # Names for what is none of the classes, such as [screenshot, blank page].
    background: null
    # Only if you know them: equal, or a count or share for each class, as {cat: 3, dog: 1}.
    proportions: null
    # The split to label. null takes test, else val, else every image.
    split: null
    # A labelled split, such as val, that calibrates the confidence. null takes one named calibration, if there is one.
    calibration_split: null
    # Without a train split: this many labelled images of each class become the shots, and are never scored.
    holdout: null
    # Another seed holds out other images.
    holdout_seed: 0
    # false ignores the labels, for subfolders that are not classes.
    labelled: true
    # The next four settle an unclear layout, and a run names the one that it needs.
    # What each level of folders is: split, class or any, as in any/split/class. null goes by their names.
    folders: null
    # The label file among the images, as a name or a glob. null reads each table there that names the images.
    metadata: null
    # The column that holds the labels. null takes label, class, category or the like.
    label_column: null
    # Where labels are numbers, that of the class list's first line: 0 or 1. null is 0, unless that is in doubt.
    numbered_from: null

model:
  # A name on the Hugging Face Hub, or a folder: CLIP, SigLIP, SigLIP 2 or another dual encoder.
  name: google/siglip2-base-patch16-224
  # A Hub commit, tag or branch. null is coldshot's pinned commit for the two SigLIP base models, else main.
  revision: null
  # fast: the quickest arithmetic (int8 or 16 bits) that agrees with fp32 on this machine. exact: fp32.
  precision: fast
  # Also store what the model's inner layers see, for the methods that learn from images. It doubles the stored bytes.
  # Turning it on encodes the images again.
  detail: true

predict:
  # The method behind predictions.csv. auto is semi_supervised where there are shots, and transductive otherwise.
  # Both learn from the unlabelled images too, so adding images may change the labels of others.
  # few_shot and zero_shot answer each image alone.
  # The papers' methods are bare, templates, hierarchy, vdt, clip_a_self and others: see `coldshot results --all`.
  # A file methods/NAME.py in the project is the method NAME.
  method: auto
  # Published methods to run for comparison: any of stata, gda, proker, tip_adapter and linear_probe.
  baselines: []

prompts:
  # general (80 templates), small (8), auto (general, or small past 50 classes), openai (OpenAI's 80, by a download),
  # a file, or a list such as ["a photo of a {}."]. To compare several sets, name them: {ours: a.txt, openai: openai}.
  # A file holds one template a line, or is CLIP_benchmark's JSON; FILE.json#KEY picks one of its lists.
  templates: auto
  # Templates that zero_shot tries beside those, as a name, a file or a list. null adds none.
  contexts: small
  # unit_mean: the cosine to the mean of the templates' unit vectors. mean_cosine: the mean of their cosines.
  ensemble: unit_mean

# Params of your own methods. Those under NAME reach methods/NAME.py as task.params, as in {nearest: {k: 3}}.
methods: {}

confidence:
  # An image is flagged when its class changes with the templates or the view. This many sets of templates must agree.
  # null is the authors' four classifiers: the bare name, all templates, their first half and their second half.
  template_sets: null
  # Any of flipped, upside_down, rotated and cropped. Each costs one more vector for each image.
  views: [flipped]
  # An image is low_confidence under this confidence. null takes a cut that holds most of the errors or, with an audit
  # or a calibration split, every image that is not accepted.
  threshold: null
  # Report the accuracy that is left after setting aside these percentages of the least sure images.
  abstain: [10, 20, 30]
  # With a calibration split or an audit: the share of label sets that should hold the true class.
  coverage: 0.9
  # With the same: the share of the accepted images that should be right.
  precision: 0.95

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

describe:
  # true asks a language model to describe the classes, which may cost money. The key comes from OPENAI_API_KEY.
  enabled: false
  # A model's name on the server, or a list of models to compare.
  model: gpt-5.4-mini
  # Any OpenAI-compatible server, such as http://localhost:8080/v1. null is OpenAI's.
  endpoint: null
  # What the images are, such as "satellite images of land".
  domain: photographs
  # How many attributes to ask for, or your own list, such as [colour, shape].
  attributes: 10
  # The first question, asked once. It may hold {classes}, {domain} and {count}.
  attributes_prompt: >-
    I must sort images into classes. The images are {domain}. The classes include {classes}.
    List {count} attributes that would best tell these classes apart. Each must be visible in one still image,
    apply to every class, and have a name of one to three words. Answer in JSON.
  # The second question, asked for each class. It may hold {name}, {domain} and {attributes}.
  sentences_prompt: >-
    Describe how the class {name} looks in images that are {domain}. For each of the attributes {attributes},
    write one sentence of at most 20 words. Say only what is visible in one still image: no sound, motion,
    history or use. Answer in JSON, with the attributes as keys.
  # null leaves the temperature to the server, since some models accept no other.
  temperature: null
  # The most tokens in a reply, reasoning included. null leaves it to the server.
  max_tokens: 8192
  # A run stops after this many requests for a dataset, and the next run goes on from there.
  max_requests: 1100
  # How many requests are under way at once.
  concurrency: 8

vdt:
  # This comes before each sentence. A dataset with just one template uses that instead.
  template: "a photo of a {}."
  # true makes the mean of a class's sentences a unit vector again, which the authors do not.
  renormalise: false
  # How many sentences of random words each class gets, for the control that descriptions should beat. 0 is none.
  random_words: 4

fewshot:
  # Any of clip_a_self, clip_adapter (on the image side), clip_adapter_text and clip_adapter_both.
  adapters: [clip_a_self, clip_adapter]
  # all trains on every class. base_to_new trains on half of them, and scores each half.
  settings: [all, base_to_new]
  # Images of each class, from the train split. Each number is a run of every method that takes shots, for fewshot.csv.
  # [] leaves the train split unused.
  shots: [16]
  # The predictions of few_shot and semi_supervised learn from the whole train split, at one more vector for each image.
  # This is the most images of a class to encode for that. null is all, and 0 keeps them to the shots.
  max_train: null
  # Each seed draws other shots. The first seed, with the most shots, gives an adapter's predictions.
  seeds: [0, 1, 2]
  # The adapter's share in the blend. Of several, the shots choose one.
  betas: [0.2, 0.5]
  # Training steps, each on up to 256 shots. With many shots there are more, enough for 10 passes.
  steps: 100
  # AdamW's first learning rate.
  learning_rate: 0.0003
  # Random crops stored for each shot, beside its plain view. Changing this needs the images and the model.
  views: 2
  # Views are stored for this many shots even when fewer are in use, so that a sweep up to it needs no model.
  max_shots: 16
  # Likewise for the seeds from 0 to one below this.
  max_seeds: 3
