"""`coldshot review`: a page in which a person checks and corrects labels, while the classifier learns from them."""
