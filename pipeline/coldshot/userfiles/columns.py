"""The names that tables, Parquet files and JSON records give to their columns, for every reader of labels or classes.

Names are compared in lower case and without gaps. Of several columns for one role, the earliest here is taken.
"""

import re
from collections.abc import Iterable, Sequence

PATH = ("path", "filepath", "imagepath", "imgpath", "filename", "file", "image", "img", "imageurl", "url")
# A file's name, often without its folder or its ending. These count only where no column is a PATH.
IMAGE_ID = ("imagename", "imgname", "fname", "imagefile", "imageid", "imgid", "idcode", "id", "key", "uuid", "name")
LABEL = ("label", "labels", "class", "cls", "finelabel", "classid", "classname", "category")
# What exporters and competitions call a label. These count only where no column is a LABEL.
LIKELY_LABEL = (
    *("labelname", "labelid", "categoryname", "categoryid", "choice", "annotations", "groundtruth"),
    *("target", "breed", "species", "diagnosis", "dx"),
)
IMAGE, ANY_LABEL = PATH + IMAGE_ID, LABEL + LIKELY_LABEL
SPLIT = ("split", "subset")
SHA256 = ("sha256",)
PURPOSE = ("purpose",)
DRAW = ("draw",)
BY, TIME = ("by",), ("answeredat",)
PREDICTION = ("prediction",)

# A Parquet row holds the image itself. Its `url` is only where that came from, and its `subset` is seldom a split.
PARQUET = {"image": ("image", "img"), "label": LABEL, "split": ("split",), "path": ("path", "filename")}

# A class table's columns, by their names; and what may stand above a plain list of classes.
CLASS_TABLE = {"id": "id", "classid": "id", "name": "name", "classname": "name", "wnid": "wnid"}
CLASS_LIST = (
    *("name", "class", "label", "classname", "names", "classes", "labels", "classnames", "id", "classid"),
    *("category", "categories", "categoryname", "labelname", "classlabel", "classlabels"),
)


def spelling(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading.lower())


def find_columns(headings: Iterable[str], names: Sequence[str]) -> list[str]:
    """The headings that have one of these names, the best first."""
    found = [heading for heading in headings if spelling(heading) in names]
    return sorted(found, key=lambda heading: names.index(spelling(heading)))
