"""Tying a folder to a remote warehouse. `remote.json` in the folder holds the address, and nothing else."""

import atexit
import logging
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from ..schemas.errors import InputError
from .access import protect
from .files import write_json
from .layout import FORMAT_FILE, FORMAT_VERSION, LINK_FILE, MANIFESTS, STORE, lock, names_in, root_of
from .manifest import changed, manifests, upload
from .remote import REMOTES, Head, Remote

if TYPE_CHECKING:
    from ..schemas.config import Config


def is_address(given: str | Path) -> bool:
    return isinstance(given, str) and "://" in given


def may_exist(warehouse: str) -> bool:
    return is_address(warehouse) or (Path(warehouse).expanduser() / FORMAT_FILE).exists()


def locate(warehouse: str, config: "Config | str | None") -> None:
    """Before a command reads `warehouse`: if there is none on this disk, tie it to the config's `remote`."""
    from ..formats.config import DEFAULT_CONFIG, remote_of
    from ..formats.env_file import load_keys

    url, folder = remote_of(config), Path(warehouse).expanduser()
    if url or is_address(warehouse):  # The credentials may be beside the config.
        load_keys(str(Path(config if isinstance(config, str) else DEFAULT_CONFIG).expanduser().resolve()))
    if not url or is_address(warehouse):
        return
    if (folder / FORMAT_FILE).exists() and not (folder / LINK_FILE).exists():
        logging.getLogger(__name__).warning("%s has runs of its own, which only a new run moves to %s.", folder, url)
    else:
        _attach(root_of(warehouse), _address(url), create=False)


def folder_for(given: str | Path, remote: str | None = None, *, create: bool = False) -> Path:
    """The folder of a warehouse that is kept at `remote`. An address gets one that is deleted as the process ends."""
    if not is_address(given):
        root = root_of(given)
        if url := remote or _linked(root):
            _attach(root, url, create=create)
        else:
            REMOTES.pop(root, None)
        return root
    if remote not in (None, url := _address(str(given))):
        raise InputError(f"The warehouse is {url}, but the config's `remote` is {remote}. Give only one of them.")
    _attach(root := _temporary_folder(url), url, create=create)
    if root not in REMOTES:
        raise InputError(f"There is no warehouse at {url}. A run makes one; --warehouse names another.")
    return root


def _address(given: str) -> str:
    from ..schemas.settings.operations import remote_address

    try:
        return remote_address(given)
    except ValueError as error:
        raise InputError(f"A warehouse's remote address {error}.") from None


@cache
def _temporary_folder(url: str) -> Path:
    root = Path(tempfile.mkdtemp(prefix="benchwright-")).resolve()
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def _linked(root: Path) -> str | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return orjson.loads((root / LINK_FILE).read_bytes())["url"]


def _attach(root: Path, url: str, *, create: bool) -> None:
    """Make `root` the cache of the warehouse at `url`, if there is one or it may `create` one.

    A new one starts with the runs that the folder holds.
    """
    from .bucket import Bucket

    if (linked := _linked(root)) not in (None, url):
        raise InputError(f"{root} is the cache of {linked}, not of {url}. Name another folder with --warehouse.")
    known = REMOTES.get(root) if linked else None
    remote = known if known and known.url == url else Remote(root, Bucket(url))
    if not (remote.leases.held or remote.pull()):
        if linked:
            raise InputError(f"{root} is the cache of {url}, which holds no warehouse now. To start anew, delete it.")
        if not create:
            return
        remote.create()
    if not linked:
        REMOTES.pop(root, None)
        root.mkdir(0o700, parents=True, exist_ok=True)
        with lock(root, "link"):
            if not _linked(root):
                _link(remote)
    REMOTES[root] = remote


def _link(remote: Remote) -> None:
    root = remote.root
    if (root / FORMAT_FILE).exists():
        _move_in(remote)
    else:
        (root / STORE).mkdir(exist_ok=True)
        protect(root, "owner")
    write_json(root / LINK_FILE, {"url": remote.url})
    write_json(root / FORMAT_FILE, {"version": FORMAT_VERSION})
    shutil.rmtree(root / MANIFESTS, ignore_errors=True)


def _move_in(remote: Remote) -> None:
    """Upload the folder's runs. They count from one write of the head, so a kill only means starting again."""
    from .store import Warehouse
    from .verify import require_undamaged

    root, local = remote.root, Warehouse(remote.root)
    if working := list(filter(local.is_working, local.run_ids())):
        raise InputError(f"{root} cannot move to {remote.url} while run {working[0]} is working in it.")
    require_undamaged(root)
    local.settle_calls()
    if not (found := list(manifests(root))):
        return

    def require_room(head: Head) -> None:
        if head.runs and head.runs.keys() != {manifest.run_id for manifest in found}:
            raise InputError(
                f"{root} and {remote.url} both hold runs, and cannot be merged. "
                "Name an empty folder with --warehouse, or an empty prefix in `remote`."
            )

    require_room(remote.head)
    logging.getLogger(__name__).warning("Uploading the %d runs of %s to %s.", len(found), root, remote.url)
    listings = {}
    for manifest in found:
        files = {(table, name): manifest.entry(table, name) for table, own in manifest.files.items() for name in own}
        upload(remote, manifest.run_id, files)
        listings[manifest.run_id] = remote.upload_manifest(manifest.run_id, changed(manifest, {}, {}))
        for name in names_in(notes := root / "journal" / manifest.run_id / "batches"):
            remote.bucket.put(f"runs/{manifest.run_id}/batches/{name}", notes / name)
    releases = [path.relative_to(root).as_posix() for path in root.glob("released/*/*.jsonl")]
    for name in releases:
        remote.bucket.put(name, root / name)

    def change(head: Head) -> None:
        require_room(head)
        head.runs, head.unsummarised, head.releases = listings, sorted(listings), releases

    remote.update(change)
