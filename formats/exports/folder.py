"""Writing an export without harming what is already in its folder."""

import hashlib
import uuid
from collections.abc import Callable
from pathlib import Path

from ...schemas.errors import InputError
from ..columns import listed
from .about import Files

MANIFEST = ".benchwright-export"
"""The digests of the files that exports wrote here, one a line. A file that still has one is ours to replace."""


def write_folder(out: Path, files: Files, before_writing: Callable[[], None] | None) -> list[Path]:
    try:
        manifest = out / MANIFEST
        ours = set(manifest.read_text("ascii", "replace").split()) if manifest.exists() else set()
        ours |= {_digest(content) for content in files.values()}
        theirs = [name for name in files if (out / name).exists() and _digest((out / name).read_bytes()) not in ours]
        if theirs:
            raise InputError(
                f"{out} holds {listed(theirs)}, which no export wrote or which changed since. Nothing was written. "
                "Choose another folder, or move what is in the way."
            )
        # The manifest goes first, so that an interrupted export can be run again. It also proves the folder writable.
        _replace(manifest, "\n".join(sorted(ours)).encode())
        if before_writing:
            before_writing()
        for name, content in files.items():
            _replace(out / name, content)
    except OSError as error:
        raise InputError(f"Cannot export to {out}: {error.strerror} ({error.filename}).") from error
    return [out / name for name in files]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        scratch.write_bytes(content)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
