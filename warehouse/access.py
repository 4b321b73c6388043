"""Keeping a warehouse from other accounts, and out of git: it holds the private split and users' text."""

import logging
from pathlib import Path

from ..schemas.settings.operations import Access
from .layout import CATALOG_FILE, COPIES_FILE, FORMAT_FILE, LINK_FILE, MANIFESTS, SCRATCH, STORE, SUMMARIES, names_in
from .views import views

_MODES: dict[Access, int] = {"owner": 0o700, "group": 0o750, "everyone": 0o755}
_FILES = (FORMAT_FILE, COPIES_FILE, LINK_FILE)
_FOLDERS = (STORE, MANIFESTS, "journal", "locks", "released", "reports", "to-review", "data-docs", SUMMARIES, SCRATCH)


def protect(root: Path, access: Access) -> None:
    """Say who may read the warehouse. In a folder that also holds other things, only its own parts are touched."""
    folders = [*_FOLDERS, *(view.name for view in views())]
    own = {*folders, *_FILES, ".gitignore"}
    others = [name for name in names_in(root) if name not in own and not name.endswith((".tmp", ".wal", ".duckdb"))]
    ignore = root / ".gitignore"
    text = ignore.read_text("utf-8", "replace") if ignore.exists() else ""
    alone = not others or "*" in text.split()
    wanted = ["*"] if alone else [f"/{name}" for name in (*folders, *_FILES, "warehouse*.duckdb*")]
    if missing := [line for line in wanted if line not in text.split()]:
        with ignore.open("a", encoding="utf-8") as file:
            file.write("\n" * bool(text) + "\n".join(missing) + "\n")
    try:
        for place in [root] if alone else [root / name for name in folders]:
            place.mkdir(exist_ok=True)
            place.chmod(place.stat().st_mode & 0o7000 | _MODES[access])
        if not alone and (root / CATALOG_FILE).exists():
            (root / CATALOG_FILE).chmod(_MODES[access] & 0o666)
    except PermissionError:
        logging.getLogger(__name__).warning("Could not set who may read %s: another account owns it.", root)
