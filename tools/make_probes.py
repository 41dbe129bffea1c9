"""Write the self-check's pictures, from the folder `skimage/data` of scikit-image 0.26."""

import sys
from pathlib import Path

from PIL import Image

from coldshot.encoders.fast.probes import CHECKS, GUIDES, PICTURES

for name in (*GUIDES.pictures, *CHECKS.pictures):
    [source] = Path(sys.argv[1]).glob(f"{name}.*")
    picture = Image.open(source).convert("RGB")
    picture.thumbnail((301, 301), Image.Resampling.LANCZOS)
    picture.save(PICTURES / f"{name}.jpg", quality=80, optimize=True)
