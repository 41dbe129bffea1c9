"""The tables inside outputs that are folders."""

THUMBNAILS = "thumbnails.parquet"  # inside the folder of that name
UNDECODABLE = "skipped.parquet"  # inside a store of image vectors
INSPECTIONS = "inspections.parquet"  # likewise
PHRASES_FILE = "phrases.parquet"  # inside a store of WordNet vectors
SHOTS_FILE = "shots.parquet"  # inside a store of the shots' vectors
