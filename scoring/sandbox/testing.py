"""Running a solution against its tests, each in a confined process of its own. The worker loads this file.

The tests never enter the solution's process, and only the tests' process can report a pass. Plain data crosses the
pipe between them as a copy. Any other object stays where it is, behind a stand-in that equals nothing but itself.
"""

import ast
import builtins
import collections
import datetime
import decimal
import fractions
import importlib
import io
import operator
import pickle
import random
import sys
import types
import unittest
from contextlib import suppress
from typing import Any, BinaryIO

_PLAIN: tuple[Any, ...] = (type(None), bool, int, float, str, bytes, bytearray, list, tuple, dict, set, frozenset)
_CLASSES = (complex, range, slice, collections.OrderedDict, collections.Counter, collections.deque)
_CLASSES += (fractions.Fraction, decimal.Decimal, datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
_BY_NAME = {(cls.__module__, cls.__name__): cls for cls in _CLASSES}
_OPERATIONS = {"call": lambda f, args, options: f(*args, **options), "getattr": getattr, "setattr": setattr}
_OPERATIONS |= {f.__name__: f for f in (bool, len, iter, next, str, repr, operator.getitem, operator.setitem)}
_PRELUDE = "from typing import *"


class SolutionEnded(BaseException):
    """Not an Exception, so that a test which expects an error does not take it for one."""


class BrokenTests(BaseException):
    """The tests cannot be run here, which says nothing of the solution."""


class _Remote:
    def __init__(self, peer: "Peer", number: int) -> None:
        vars(self).update(_peer=peer, _number=number)

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._peer.ask("call", self, args, options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__name__":
            raise AttributeError(name)
        return self._peer.ask("getattr", self, name)


for _name in ("setattr", "bool", "len", "iter", "next", "str", "repr", "getitem", "setitem"):
    setattr(_Remote, f"__{_name}__", lambda self, *args, _name=_name: self._peer.ask(_name, self, *args))


class Peer:
    """One end of the pipe. The `guarded` end is the tests': it shows only the objects that they hand over."""

    def __init__(self, reading: BinaryIO, writing: BinaryIO, *, guarded: bool) -> None:
        self._reading, self._writing, self._guarded = reading, writing, guarded
        self._shared: dict[int, Any] = {}
        self._remotes: dict[int, _Remote] = {}
        self.calls = 0
        self.ended = False

    def ask(self, operation: str, *arguments: Any) -> Any:
        self.calls += operation == "call"
        self.send(operation, *arguments)
        value, after = self.serve()
        # A function may change its arguments in place.
        for old, new in zip(arguments[1] if after else (), after, strict=False):
            if type(old) is type(new) and isinstance(old, list | dict | set | bytearray) and old != new:
                old.clear()
                old.extend(new) if isinstance(old, list | bytearray) else old.update(new)
        return value

    def serve(self) -> Any:
        """Do what the other end asks, until it gives a result."""
        while True:
            word, *rest = self._receive()
            if word == "return":
                return rest
            if word == "raise":
                error = getattr(builtins, rest[0], None)
                raise (error if isinstance(error, type) and issubclass(error, Exception) else Exception)(rest[1])
            try:
                self._require_allowed(word, rest)
                self.send("return", _OPERATIONS[word](*rest), rest[1] if word == "call" else ())
            except Exception as error:
                self.send_error(error)

    def _require_allowed(self, word: str, rest: list[Any]) -> None:
        looks_inside = self._guarded and word in ("getattr", "setattr")
        if looks_inside and (rest[1].startswith("_") or type(rest[0]).__module__ != "__main__"):
            raise AttributeError(rest[1])

    def send_error(self, error: BaseException) -> None:
        name = next(cls.__name__ for cls in type(error).__mro__ if cls.__module__ == "builtins")
        self.send("raise", name, str(error)[:200])

    def send(self, *message: Any) -> None:
        peer = self

        class Pickler(pickle.Pickler):
            def persistent_id(self, obj: Any) -> Any:
                if type(obj) in _PLAIN or type(obj) in _CLASSES or any(obj is cls for cls in _CLASSES):
                    return None
                if type(obj) is _Remote:
                    return "yours", obj._number
                if base := next((cls for cls in _PLAIN[2:] if isinstance(obj, cls)), None):
                    return "copy", str.__str__(obj) if base is str else base(obj)
                peer._shared[id(obj)] = obj
                return "mine", id(obj)

        Pickler(data := io.BytesIO(), 5).dump(message)
        try:
            self._writing.write(data.tell().to_bytes(8, "big") + data.getvalue())
            self._writing.flush()
        except OSError:
            self.ended = True
            raise SolutionEnded from None

    def _receive(self) -> Any:
        peer = self

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                return _BY_NAME[module, name]

            def persistent_load(self, pid: Any) -> Any:
                whose, value = pid
                if whose == "mine":
                    return peer._remotes.setdefault(value, _Remote(peer, value))
                return peer._shared[value] if whose == "yours" else value

        try:
            return Unpickler(io.BytesIO(self._reading.read(int.from_bytes(self._reading.read(8), "big")))).load()
        except Exception:
            self.ended = True
            raise SolutionEnded from None


def _new_module(name: str, given: str) -> dict[str, Any]:
    module = sys.modules[name] = types.ModuleType(name)
    random.seed(0)
    exec(_PRELUDE, vars(module))
    with suppress(Exception):
        exec(given, vars(module))
    return vars(module)


def serve_solution(peer: Peer, source: str, given: str) -> None:
    names = _new_module("solution", given)
    try:
        exec(compile(source, "<solution>", "exec"), names)
    except Exception as error:
        peer.send_error(error)
        return
    peer.send("return", lambda wanted: {name: names[name] for name in wanted if name in names}, ())
    peer.serve()


def run_tests(peer: Peer, tests: str, entry_point: str | None, given: str) -> Any:
    """Raises unless every test passes. Returns the tests' variable `_report`, if they set one.

    Helpers that the question gave, built-ins and standard modules are the tests' own: a solution cannot replace them.
    """
    names = _new_module("__main__", given)
    unittest.main = lambda *_, **__: None  # Its cases are run below.  # pyright: ignore[reportAttributeAccessIssue]
    try:
        tree = ast.parse(tests)
    except SyntaxError as error:
        raise BrokenTests(f"the tests are not valid Python: {error}") from None
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        for module in _imported(node):
            try:
                importlib.import_module(module)
            except ImportError:
                raise BrokenTests(f"the tests need {module}, and the sandbox has only the standard library") from None
    for name in (used & sys.stdlib_module_names) - names.keys() - {entry_point}:
        with suppress(ImportError):
            names[name] = importlib.import_module(name)
    wanted = {name for name in used if name not in names and not hasattr(builtins, name)}
    wanted |= {entry_point} if entry_point else _stubs(given)
    found = peer.serve()[0](sorted(wanted))
    if entry_point and entry_point not in found:
        raise NameError(f"the solution does not define {entry_point}")
    names |= {name: found[name] for name in wanted if name in found}
    if entry_point:
        names.setdefault("candidate", names[entry_point])
    peer.calls = 0
    exec(compile(tree, "<tests>", "exec"), names)
    _run_declared(tree, names, used)
    if peer.ended:
        raise SolutionEnded
    if not peer.calls:
        raise BrokenTests("the tests never call the solution")
    return names.get("_report")


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module] if isinstance(node, ast.ImportFrom) and node.module else []


def _stubs(given: str) -> set[str]:
    """The functions that the question leaves for the solution to write."""
    functions = [node for node in ast.parse(given).body if isinstance(node, ast.FunctionDef)]
    return {node.name for node in functions if all(isinstance(line, ast.Expr | ast.Pass) for line in node.body)}


def _run_declared(tree: ast.Module, names: dict[str, Any], used: set[str]) -> None:
    """Run what the tests define and do not call: `check(candidate)`, `test_` functions and unittest's cases."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name not in used:
            if node.name == "check" or node.name.startswith("test"):
                needed = len(node.args.args) - len(node.args.defaults)
                if needed > ("candidate" in names):
                    raise BrokenTests(f"the arguments of {node.name} are not known; give the item an entry_point")
                names[node.name](*[names.get("candidate")] * needed)
        elif isinstance(node, ast.ClassDef) and issubclass(case := names[node.name], unittest.TestCase):
            outcome = unittest.defaultTestLoader.loadTestsFromTestCase(case).run(unittest.TestResult())
            if not outcome.wasSuccessful():
                raise AssertionError(f"{node.name} failed")
        elif isinstance(node, ast.ClassDef) and node.name.startswith("Test") and node.name not in used:
            for method in (name for name in vars(names[node.name]) if name.startswith("test")):
                getattr(names[node.name](), method)()
