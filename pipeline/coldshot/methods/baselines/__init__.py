"""Published methods to compare with. Where a paper tunes on a validation set, the shots alone decide here."""
