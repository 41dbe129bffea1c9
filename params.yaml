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
  # general (80 templates), small (8, for a CPU with many classes), a file, or a list such as ["a photo of a {}."].
  # A file holds one template a line, or is CLIP_benchmark's JSON; FILE.json#KEY picks one of its lists.
  templates: general

predict:
  # The method behind predictions.csv. bare: the class name alone. templates: the mean over the templates.
  method: templates

confidence:
  # predictions.csv marks an image low_confidence when its best class has less than this probability,
  # or when its mirror image gets another class.
  threshold: 0.5

# One block for each dataset; its name is the folder under results/. Only `images` is required.
datasets:
  demo:
    # A folder (train/ and test/ or val/, class folders, or flat and unlabelled), or a Parquet file of images.
    images: demo/fashion-mnist.parquet
    # One name a line, or a table with the columns id and name. null takes the names from the labels.
    classes: null
    # This dataset's own templates. null uses prompts.templates.
    templates: null
    # The split to label. null takes test, else val, else every image.
    split: null
    # false ignores the labels, for subfolders that are not classes.
    labelled: true
