"""The place of the class name in a template."""

import re

SLOT = re.compile(r"\{(?:c|label)?\}")
