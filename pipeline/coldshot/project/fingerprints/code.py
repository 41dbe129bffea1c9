"""What each stage's file says of itself: the params that it reads, and the code that it runs."""

import ast
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from coldshot.methods.table import of_stage
from coldshot.project.release import text_hash

PACKAGE = Path(__file__).parents[2]

# These check params, name paths and talk to the user. No result depends on them, yet most changes edit some,
# and that must not rerun every stage.
PLUMBING = frozenset(
    f"coldshot.{name}"
    for name in ("console", "errors", "project.layout", "config.params", "config.settings", "project.stage")
)


class _Source(NamedTuple):
    digest: str
    imports: list[str]
    constants: dict[str, ast.expr]


def params_read(stage: Path) -> tuple[str, ...]:
    """Dotted keys. The file is not run, since that would import its libraries."""
    return ast.literal_eval(keys) if (keys := _scan(stage).constants.get("READS")) else ()


def code_fingerprint(stage: Path) -> dict[str, Any]:
    """The hash of a stage's file, of its methods' modules, and of all of coldshot that those import, directly or not.

    A stage that needs the images, the model or a paid service has a `VERSION` instead, which is raised only when its
    result could differ. So moving or tidying code never strands a teammate who lacks those.
    """
    digest, imports, constants = _scan(stage)
    if "VERSION" in constants:
        return {"version": ast.literal_eval(constants["VERSION"])}
    hashes: dict[str, str] = {}
    waiting = imports + [f"coldshot.methods.{row.module}" for row in of_stage(stage.stem).values() if row.module]
    while waiting:
        name = waiting.pop()
        if name not in hashes and name not in PLUMBING and (file := _module_file(name)):
            hashes[name], imports, _ = _scan(file)
            waiting += imports
    if "coldshot.report.html" in hashes:
        hashes |= {page.name: text_hash(page) for page in (PACKAGE / "report/pages").iterdir()}
    return {stage.name: digest} | dict(sorted(hashes.items()))


@cache
def _module_file(name: str) -> Path | None:
    # The package's __init__ files hold no logic.
    file = PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")
    return file if name.startswith("coldshot.") and file.is_file() else None


@cache
def _scan(file: Path) -> _Source:
    tree, imports = ast.parse(file.read_bytes(), file), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    constants = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    return _Source(text_hash(file), imports, constants)
