"""Which of the installed modules a stage runs, so that an upgrade reruns the stages that it touches."""

import ast
from functools import cache
from pathlib import Path

from coldshot.hashing import hash_bytes

PACKAGE = Path(__file__).parents[2]

# These check params, name paths and talk to the user. No result depends on them, yet each new stage edits some,
# and that must not rerun the others.
PLUMBING = frozenset(
    f"coldshot.{name}"
    for name in ("console", "errors", "project.layout", "config.params", "config.settings", "project.stage")
)


def code_fingerprint(script: Path) -> dict[str, str]:
    """The hash of a script, and of each coldshot module that it imports, directly or not, at any place."""
    digest, imports = _scan(script)
    hashes, waiting = {}, list(imports)
    while waiting:
        name = waiting.pop()
        if name not in hashes and name not in PLUMBING and (file := _module_file(name)):
            hashes[name], imports = _scan(file)
            waiting += imports
    if "coldshot.report.html" in hashes:
        pages = sorted((PACKAGE / "report/pages").glob("*.html"))
        hashes["coldshot.report.pages"] = hash_bytes("".join(page.read_text("utf-8") for page in pages).encode())[:16]
    return {script.name: digest} | dict(sorted(hashes.items()))


@cache
def _module_file(name: str) -> Path | None:
    # The package's __init__ files hold no logic.
    file = PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")
    return file if name.startswith("coldshot.") and file.is_file() else None


@cache
def _scan(file: Path) -> tuple[str, list[str]]:
    source = file.read_text(encoding="utf-8-sig")  # as text, so that a checkout's line endings do not count
    imports = []
    for node in ast.walk(ast.parse(source, file)):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return hash_bytes(source.encode())[:16], imports
