"""Finds the GGUF file that a `local/…` name stands for, downloading and converting it the first time."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
from filelock import FileLock
from huggingface_hub import errors
from huggingface_hub.utils import logging
from huggingface_hub.utils.tqdm import tqdm

from ...schemas.errors import InputError

# Raise this when convert.py would write different bytes, so that old conversions are not used.
_CONVERSION = 1
_PREFERRED = ("q4_k_m", "q4_0", "q8_0")
_PART = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")
_REPO = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+))?")


def gguf_path(model: str) -> Path:
    """Safe across threads and processes. A model that has been used once needs no network."""
    name = model.removeprefix("local/")
    path = Path(name).expanduser().absolute()
    try:
        if name and path.is_file():
            return _checked(path, model)
        if name and path.is_dir():
            return _from_folder(path, model)
        repo = _REPO.fullmatch(name)
        if repo is None or repo[1].endswith(".gguf"):
            raise InputError(
                f"{model}: there is no file or folder at {path}.\n"
                "Write local/OWNER/REPO for a Hugging Face model, or local/ and then a path (local//srv/model.gguf)."
            )
        return _once(name, lambda target: _from_hub(repo[1], repo[2], target, model))
    except OSError as error:
        raise InputError(f"{model} could not be read or stored: {error}") from error


def _checked(path: Path, model: str) -> Path:
    with path.open("rb") as stream:
        if stream.read(4) != b"GGUF":
            raise InputError(f"{model} is not a GGUF file. Name a .gguf file, or the folder of a safetensors model.")
    return path


def _once(key: str, make: Callable[[Path], Path]) -> Path:
    """`make` is offered a path to write to, and returns that or a file that it found elsewhere."""
    from huggingface_hub import constants

    folder = Path(constants.HF_ASSETS_CACHE) / "benchwright"
    digest = hashlib.sha256(f"{_CONVERSION} {key}".encode()).hexdigest()[:12]
    stem = re.sub(r"[^\w.-]+", "--", key)[:80] + "-" + digest
    target, pointer = folder / f"{stem}.gguf", folder / f"{stem}.path"
    if target.exists():  # without the lock, so that a read-only cache serves
        return target
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f"{stem}.lock"):
        found = Path(pointer.read_text("utf-8")) if pointer.exists() else target
        if found.is_file():
            return found
        found = make(target)
        if found != target:
            pointer.write_text(str(found), "utf-8")
        return found


def _from_folder(folder: Path, model: str) -> Path:
    files = sorted(file for file in folder.iterdir() if file.is_file())
    names = [file.name for file in files]
    if parts := _choose_gguf(names, None, model):
        return _checked(folder / parts[0], model)
    _safetensors(names, model)
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return _once(f"{folder.name} {folder.resolve()} {stamps}", lambda target: _convert(folder, target, model))


def _from_hub(repo: str, wanted: str | None, target: Path, model: str) -> Path:
    from .convert import DESCRIPTIONS, check_supported

    revision, names = listing(repo, model)
    parts = _choose_gguf(names, wanted, model)
    if parts:
        return download(repo, revision, parts, model, progress=True) / parts[0]
    weights = _safetensors(names, model)
    check_supported(download(repo, revision, DESCRIPTIONS, model, progress=False), model)
    return _convert(download(repo, revision, weights, model, progress=True), target, model)


def _choose_gguf(names: list[str], wanted: str | None, model: str) -> list[str]:
    """The parts of one model, in order; none if there is no GGUF file and none was asked for."""
    builds: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and "mmproj" not in name.lower():
            builds.setdefault(_PART.sub("", name), []).append(name)
    if wanted is None and len(builds) <= 1:
        return next(iter(builds.values()), [])
    for ending in [_PART.sub("", wanted)] if wanted else _PREFERRED:
        pattern = rf"(^|[-._/]){re.escape(ending)}(\.gguf)?$"
        matches = [ending] if ending in builds else [b for b in builds if re.search(pattern, b, re.IGNORECASE)]
        if len(matches) == 1:
            return builds[matches[0]]
    raise InputError(f"{model} does not pick out one GGUF file. It holds: {', '.join(builds) or 'none'}.")


def _safetensors(names: list[str], model: str) -> list[str]:
    from .convert import DESCRIPTIONS, unsupported

    weights = [name for name in names if re.fullmatch(r"model[^/]*\.safetensors", name)]
    missing = [name for name in DESCRIPTIONS if name not in names] if weights else ["model.safetensors"]
    if missing:
        raise unsupported(model, f"it has no {missing[0]}")
    return weights


def _convert(folder: Path, target: Path, model: str) -> Path:
    from .convert import check_supported, convert

    partial = target.with_suffix(".partial")
    try:
        check_supported(folder, model)
        print(f"Converting {model} for the embedded engine (once only)", file=sys.stderr)
        convert(folder, partial)
        return partial.replace(target)
    except (ValueError, KeyError) as error:
        raise InputError(f"{model} cannot be converted: a file in {folder} is damaged or unusual ({error}).") from error
    finally:
        partial.unlink(missing_ok=True)


class _Silent(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})


class _Shown(tqdm):
    """The hub's own bar hides outside a terminal, where a long download would then look like a hang."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": False, "mininterval": 0.2 if sys.stderr.isatty() else 15})


def listing(repo: str, model: str) -> tuple[str | None, list[str]]:
    """The newest revision, and its files."""
    with _explained(model):
        info = huggingface_hub.model_info(repo, timeout=30)
    return info.sha, [file.rfilename for file in info.siblings or []]


def download(repo: str, revision: str | None, names: Sequence[str], model: str, *, progress: bool) -> Path:
    """The folder, in the hub's usual cache, that now holds the files."""
    fetch = partial(
        huggingface_hub.hf_hub_download, repo, revision=revision, tqdm_class=_Shown if progress else _Silent
    )
    with _explained(model):
        files = [Path(fetch(name)) for name in names]
    return files[0].parents[names[0].count("/")]


@contextmanager
def _explained(model: str) -> Iterator[None]:
    logging.set_verbosity_error()
    try:
        yield
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403, 404):
            raise InputError(
                f"{model} is not on Hugging Face, or is not open to you (HTTP {status}).\n"
                "Check the spelling; for a private or gated model, accept its terms and set HF_TOKEN."
            ) from error
        raise InputError(f"{model} could not be downloaded (HTTP {status}). Try again later.") from error
    except Exception as error:  # the hub lets through the errors of whichever transport it used
        cause = str(error).partition("\n")[0][:160] or type(error).__name__
        raise InputError(
            f"{model} could not be downloaded: {cause}\nIts first use needs the network and room on the disk."
        ) from error
