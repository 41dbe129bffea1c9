"""zero_shot, and the heads that correct it from shots or from unlabelled images."""
