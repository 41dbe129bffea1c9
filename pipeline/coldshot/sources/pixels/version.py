"""The decoder's version, apart from the decoder, which is slow to import."""

# Raise it when any file would decode to other pixels, and give those files the new number as their `since`.
DECODER_VERSION = 2
