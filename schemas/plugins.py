"""Loading the modules that `plugins` names, and keeping their faults to one item."""

import hashlib
import importlib
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchwrightError, InputError
from .registry import forget

Sources = Mapping[str, bytes]
"""Python files by their paths under the folder that they are imported from."""


class PluginError(Exception):
    """A plug-in raised an exception. It fails one item, and `trace` is its traceback."""

    def __init__(self, message: str, trace: str) -> None:
        super().__init__(message)
        self.trace = trace


@contextmanager
def plugin_errors(what: str) -> Iterator[None]:
    """Turn an exception into a PluginError. Benchwright's own, such as a spent budget, still stop the run."""
    try:
        yield
    except BenchwrightError:
        raise
    except Exception as error:
        frames = error.__traceback__.tb_next if error.__traceback__ else None
        trace = "".join(traceback.format_exception(type(error), error, frames))
        raise PluginError(f"The {what} failed: {type(error).__name__}: {error}", trace) from error


@dataclass(frozen=True)
class _Plugin:
    folder: Path
    sources: Sources
    modules: list[str]

    def is_current(self, folder: Path) -> bool:
        moved = folder != self.folder and any((folder / name).exists() for name in self.sources)
        return not moved and _holds(self.folder, self.sources)


_loaded: dict[str, _Plugin] = {}
_lock = threading.Lock()


def load_plugins(names: Sequence[str], config_path: str | Path | None = None) -> None:
    """Import each module, from beside the config or else as Python finds it. One that was edited is loaded afresh."""
    _load_from(Path(config_path).parent if config_path else Path.cwd(), names)


def plugin_sources(names: Sequence[str]) -> Sources:
    """The code of loaded plug-ins, with that of the modules beside them which they import."""
    return {path: text for name in names for path, text in _loaded[name].sources.items()}


def plugin_hashes(names: Sequence[str]) -> dict[str, str]:
    digests = {name: hashlib.sha256(repr(sorted(_loaded[name].sources.items())).encode()) for name in names}
    return {f"plugin/{name}": digest.hexdigest()[:12] for name, digest in digests.items()}


def load_sent_plugins(names: Sequence[str], config_path: str | None, sources: Sources) -> None:
    """On a worker: load the flow's plug-ins from a copy of their code, unless this machine has the same."""
    if not names or (all(name in _loaded for name in names) and plugin_sources(names) == sources):
        return
    places = [Path(config_path).parent if config_path else Path.cwd(), *map(Path, sys.path)]
    if not (folder := next((place for place in places if _holds(place, sources)), None)):
        folder = Path(tempfile.mkdtemp(prefix="benchwright-plugins-"))
        for path, text in sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text)
    _load_from(folder, names)
    if plugin_sources(names) != sources:
        raise BenchwrightError(f"A worker has another version of the plug-ins {', '.join(names)}. Install the flow's.")


def _holds(folder: Path, sources: Sources) -> bool:
    return all((folder / path).is_file() and (folder / path).read_bytes() == text for path, text in sources.items())


def _load_from(folder: Path, names: Sequence[str]) -> None:
    with _lock:
        for name in names:
            if (old := _loaded.get(name)) and not old.is_current(folder):
                _unload(_loaded.pop(name).modules)
            if name not in _loaded:
                _loaded[name] = _import(name, folder)


def _unload(modules: list[str]) -> None:
    forget(modules)
    for module in modules:
        sys.modules.pop(module, None)


def _import(name: str, folder: Path) -> _Plugin:
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(name)
    except Exception as error:
        forget([name])  # What it registered before it failed would clash with its next load.
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(f"The plug-in {name!r} is neither installed nor a Python file in {folder}.") from None
        frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if "importlib" not in frame.filename]
        trace = "".join([*traceback.format_list(frames), *traceback.format_exception_only(error)])
        raise InputError(f"The plug-in {name!r} cannot be loaded.\n{trace.rstrip()}") from None
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # For what the plug-in imports later. Last, so that it hides no library.
    if not module.__file__:
        raise InputError(f"The plug-in {name!r} is a folder with no __init__.py.")
    root = Path(module.__file__).parents[name.count(".") + hasattr(module, "__path__")]
    files = {}
    for other in {name, *(set(sys.modules) - before)}:
        path = Path(getattr(sys.modules[other], "__file__", None) or "")
        stem = root.joinpath(*other.split("."))
        related = root == folder or other.partition(".")[0] == name.partition(".")[0]
        ours = other.partition(".")[0] == __name__.partition(".")[0]
        if other == name or (related and not ours and path in (stem.with_suffix(".py"), stem / "__init__.py")):
            files[other] = path
    sources = {path.relative_to(root).as_posix(): path.read_bytes() for path in files.values()}
    return _Plugin(root, sources, list(files))
