"""Real transformers checkpoints of each family, with a few thousand random weights."""

import io
import string

import sentencepiece
import torch
import transformers as tf

FAMILIES = ("clip", "siglip", "siglip2", "siglip2-naflex", "lit")
TOWER = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = TOWER | {"image_size": 32, "patch_size": 8}
SQUARE = {"height": 32, "width": 32}
CHARACTERS = string.ascii_letters + string.digits + string.punctuation


def save_tiny_model(folder, family, seed=0, width=None):
    """With a `width`, the biases and norms are random too, which a new model leaves at 0 and 1."""
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    model, tokenizer, processor = BUILDERS[family](folder)
    if width:
        for tower in (model.config.text_config, model.config.vision_config):
            tower.hidden_size, tower.intermediate_size, tower.num_hidden_layers = width, 2 * width + 4, 4
        model = type(model)(model.config)
        for weight in (weight for weight in model.parameters() if weight.ndim == 1):
            weight.data += 0.2 * torch.randn_like(weight)
    with torch.no_grad():
        model.logit_scale.fill_(3.0)
        if hasattr(model, "logit_bias"):
            model.logit_bias.fill_(-2.5)
    for part in (model, tokenizer, processor):
        part.save_pretrained(folder)
    return folder


def _numbered(tokens):
    return {token: index for index, token in enumerate(tokens)}


def _clip(_):
    vocab = _numbered([*CHARACTERS, *(f"{c}</w>" for c in CHARACTERS), "<|startoftext|>", "<|endoftext|>"])
    text = TOWER | {"vocab_size": len(vocab), "bos_token_id": len(vocab) - 2, "eos_token_id": len(vocab) - 1}
    return (
        tf.CLIPModel(tf.CLIPConfig(text_config=text, vision_config=VISION, projection_dim=24)),
        tf.CLIPTokenizer(vocab=vocab, merges=[], model_max_length=77),
        tf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=SQUARE),
    )


def _siglip_text(tokenizer):
    return TOWER | {"vocab_size": len(tokenizer), "bos_token_id": None, "eos_token_id": None, "pad_token_id": None}


def _fixed_size_siglip(tokenizer):
    config = tf.SiglipConfig(text_config=_siglip_text(tokenizer), vision_config=VISION)
    return tf.SiglipModel(config), tokenizer, tf.SiglipImageProcessorPil(size=SQUARE)


def _siglip(folder):
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(CHARACTERS)]),
        model_writer=pieces,
        model_type="char",
        vocab_size=len(CHARACTERS) + 4,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    return _fixed_size_siglip(tf.SiglipTokenizer(str(folder / "spiece.model"), model_input_names=["input_ids"]))


def _gemma_tokenizer():
    # As in the real checkpoints it keeps capitals; worse than in those, it pads on the left and gives a mask.
    vocab = _numbered(["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "▁", *CHARACTERS])
    return tf.GemmaTokenizer(vocab=vocab, merges=[], add_bos_token=False, add_eos_token=True)


def _naflex(_):
    tokenizer = _gemma_tokenizer()
    vision = TOWER | {"num_patches": 16, "patch_size": 8}
    return (
        tf.Siglip2Model(tf.Siglip2Config(text_config=_siglip_text(tokenizer), vision_config=vision)),
        tokenizer,
        tf.Siglip2ImageProcessorPil(patch_size=8, max_num_patches=16),
    )


def _lit(_):
    vocab = _numbered(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS, *(f"##{c}" for c in CHARACTERS)])
    spread = {"initializer_range": 0.3}  # at the default, every input gives nearly the same vector
    config = tf.VisionTextDualEncoderConfig.from_vision_text_configs(
        tf.ViTConfig(**VISION, **spread),
        tf.BertConfig(**TOWER, **spread, vocab_size=len(vocab), max_position_embeddings=80),
        projection_dim=24,
    )
    return tf.VisionTextDualEncoderModel(config), tf.BertTokenizer(vocab=vocab), tf.ViTImageProcessorPil(size=SQUARE)


BUILDERS = {
    "clip": _clip,
    "siglip": _siglip,
    "siglip2": lambda _: _fixed_size_siglip(_gemma_tokenizer()),
    "siglip2-naflex": _naflex,
    "lit": _lit,
}


class Plain:
    """A checkpoint used one input at a time, as transformers' docs show. It shares no code with coldshot."""

    def __init__(self, folder):
        self.model = tf.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
        self.tokenizer = tf.AutoTokenizer.from_pretrained(folder, padding_side="right")
        self.processor = tf.AutoImageProcessor.from_pretrained(folder, backend="pil")

    def pixels(self, image):
        return self.processor(images=image, return_tensors="pt")

    def tokens(self, text):
        if self.model.config.model_type.startswith("siglip"):
            tokens = self.tokenizer(text, padding="max_length", max_length=64, return_tensors="pt")
            return {"input_ids": tokens["input_ids"]}
        return self.tokenizer(text, return_tensors="pt")

    @torch.no_grad()
    def image(self, inputs):
        return self.model.get_image_features(**inputs).pooler_output[0].numpy()

    @torch.no_grad()
    def text(self, tokens):
        return self.model.get_text_features(**tokens).pooler_output[0].numpy()
