"""`warehouse.duckdb`: the views and their comments, for analysts' own clients."""

import hashlib
import logging
from pathlib import Path

import duckdb

from .files import published
from .layout import CATALOG_FILE
from .views import literal, views

# DuckDB's scratch folder is the open file's path plus ".tmp", so the views follow a moved or copied warehouse.
_OWN_FOLDER = r"regexp_replace(current_setting('temp_directory'), '[^/\\]*$', '.')"


def refresh_catalog(root: Path) -> None:
    """Write the catalog if it is missing or the views have changed. An open client keeps the file that it has."""
    statements = []
    for view in views(root, _OWN_FOLDER):
        statements.append(f'CREATE VIEW "{view.name}" AS {view.select}')
        statements.append(f'COMMENT ON VIEW "{view.name}" IS {literal(view.description)}')
        statements += [f'COMMENT ON COLUMN "{view.name}"."{c.name}" IS {literal(c.description)}' for c in view.columns]
    script = ";\n".join(statements)
    digest = hashlib.sha256(script.encode()).hexdigest()
    catalog, stamp = root / CATALOG_FILE, root / f"{CATALOG_FILE}.sha256"
    if catalog.exists():
        written = stamp.read_text().split() if stamp.exists() else []
        if written[:1] == [digest]:
            return
        if written[1:] != [_digest_of(catalog)] or catalog.with_suffix(".duckdb.wal").exists():
            logging.getLogger(__name__).warning(
                "%s lacks the newest views, but was written to and may hold someone's own tables. "
                "Move it and its .wal aside, and the next run makes a new one.",
                catalog,
            )
            return
    with published(catalog) as scratch:
        _write(scratch, script)
        with published(stamp) as stamp_scratch:
            stamp_scratch.write_text(f"{digest} {_digest_of(scratch)}")


def _write(path: Path, script: str) -> None:
    try:
        with duckdb.connect(str(path), config={"storage_compatibility_version": "v1.0.0"}) as connection:
            # Closing would checkpoint too, but keeps quiet if the disk is full, and leaves a file without views.
            connection.execute(f"BEGIN; {script}; COMMIT; CHECKPOINT")
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        raise OSError(f"Cannot write {path.with_name(CATALOG_FILE)}: {error}") from error
    finally:
        Path(f"{path}.wal").unlink(missing_ok=True)


def _digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
