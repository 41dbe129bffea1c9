"""WordNet's nouns, and the place of each class among them."""
