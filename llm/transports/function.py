"""`python/package.module:function`: any system that a Python callable can stand for."""

import inspect
import pkgutil
import re
import sys
from copy import deepcopy
from functools import cached_property, partial
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ..faults import Fault
from .threads import in_thread
from .wire import Completion, Transport, read_message


class Function(Transport):
    provider, remote = "python", False

    @cached_property
    def address(self) -> str:
        """A digest of the function's package, or its module if it has none: edited code is another system."""
        name = self._load()
        top = vars(sys.modules[re.split("[.:]", name)[0]])
        files = [path for folder in top.get("__path__", ()) for path in sorted(Path(folder).rglob("*.py"))]
        files = files or [Path(path) for path in [top.get("__file__")] if path and Path(path).is_file()]
        return blake2b(b"".join(path.read_bytes() for path in files)).hexdigest()

    async def _prepare(self) -> None:
        self._load()

    def _load(self) -> str:
        name = self.spec.model.removeprefix("python/")
        # A console script, unlike `python -m`, does not look for modules in the working directory.
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            self._function = pkgutil.resolve_name(name)
            inspect.signature(self._function).bind(messages=[], tools=None)
        except Exception as error:
            raise InputError(
                f"{name} cannot be called ({type(error).__name__}: {error}). "
                "Write `python/package.module:function`, for a function that takes `messages` and `tools`."
            ) from None
        return name

    async def send(self, body: dict[str, Any]) -> Completion:
        # Copies, because agents append to the messages that they are given.
        call = partial(self._function, messages=deepcopy(body["messages"]), tools=deepcopy(body.get("tools")))
        try:
            result = await in_thread(call)
            if inspect.isawaitable(result):
                result = await result
            if not isinstance(result, str | dict):
                raise TypeError(f"it returned {type(result).__name__}, not a string or a message")
            return read_message({"content": result} if isinstance(result, str) else result, "stop")
        except (ConnectionError, TimeoutError) as error:
            raise Fault("server", f"{type(error).__name__}: {error}") from None
        except Exception as error:
            raise Fault("rejected", f"{type(error).__name__}: {error}") from None
