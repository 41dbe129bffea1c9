"""coldshot's own towers for CLIP and SigLIP, which run from the weights without transformers' models."""
