"""Which files a source stands for: a file, a folder or a Hugging Face data set."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from ..schemas.errors import InputError
from ..schemas.settings.reading import Reading
from .columns import listed
from .tables import check_size

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".xlsx")
_HUB = re.compile(
    r"hf:/+(?:datasets/)?(?P<repo>[\w.-]+/[\w.-]+)"
    r"(?:@(?P<revision>refs/convert/[\w.-]+|refs/pr/\d+|[^/]+))?(?:/(?P<inner>.*))?"
)
_CONVERTED = "refs/convert/parquet"
"""The branch on which the hub keeps a Parquet copy of a data set, as SUBSET/SPLIT/0000.parquet."""
_SPLIT = re.compile(r"(?<![a-z])(train|test|validation|valid|val|dev)(?![a-z])")
_NOT_DATA = re.compile(
    r"(^|/)(\.|~\$|__)|(^|/)(dataset_infos?|dataset_dict|state|logs|eval-set|results_\d{4}-.*T.*)\.json$"
)


@dataclass(slots=True)
class Files:
    paths: dict[str, Path]
    """Each file under the name that messages give it."""
    notes: list[str] = field(default_factory=list)


def is_hub_reference(source: str | Path) -> bool:
    return str(source).startswith("hf:/")


def suffix_of(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def find_files(source: str | Path, reading: Reading) -> Files:
    if is_hub_reference(source):
        return _hub_files(str(source), reading)
    path = Path(source).expanduser()
    if path.is_dir():
        inside = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
        names, notes = _choose(str(source), inside, path.joinpath, reading)
        files = Files({str(path / name): path / name for name in names}, notes)
    elif path.exists():
        files = Files({str(source): path})
    else:
        raise InputError(f"{source} does not exist. Give a file, a folder or hf://owner/name.")
    check_size(str(source), sum(file.stat().st_size for file in files.paths.values()))
    return files


def _data_files(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if suffix_of(name) in (*SUFFIXES, ".eval") and not _NOT_DATA.search(name))


def _converted_subset(source: str, names: Iterable[str], reading: Reading) -> str:
    """That branch has no card, so its folders say which subsets there are."""
    subsets = sorted({name.partition("/")[0] for name in _data_files(names)})
    chosen = reading.subset or (subsets[0] if len(subsets) == 1 else "default")
    if subsets and chosen not in subsets:
        raise InputError(f"{source} has the subsets {listed(subsets)}. Name one in read.subset.")
    return chosen


def _choose(
    source: str, inside: list[str], fetch: Callable[[str], Path], reading: Reading
) -> tuple[list[str], list[str]]:
    """The data files of the wanted subset and split, and a note on those left."""
    data = _data_files(inside)
    card = fetch("README.md").read_text("utf-8-sig", "replace") if "README.md" in inside else ""
    splits = _declared_splits(source, card, data, reading) or _named_splits(data, reading.subset, reading.split)
    if not any(splits.values()):
        within = f" for read.subset {reading.subset!r}" if reading.subset else ""
        raise InputError(f"{source} holds no data file{within}. The formats read are {', '.join(SUFFIXES)}.")
    split = reading.split or ("test" if len(splits) > 1 else next(iter(splits)))
    if not splits.get(split):
        has = f"the splits {listed(filter(None, splits))}" if any(splits) else "no splits"
        raise InputError(f"{source} has {has}, and no files for {split!r}. Correct that with read.split.")
    left = sorted(set(data) - set(splits[split]))
    return splits[split], [f"{source}: did not read {listed(left, 5)}."] if left else []


def _named_splits(data: list[str], subset: str | None, split: str | None) -> dict[str, list[str]]:
    """Splits as the files' and folders' names give them; a single nameless one if they give fewer than two."""
    if subset:
        data = [name for name in data if subset in (*name.split("/")[:-1], PurePosixPath(name).stem)]
    data = [name for name in data if "/" not in name] or data
    splits: dict[str, list[str]] = {}
    for name in data:
        if split and split in re.split(r"[\W_]+", name):
            splits.setdefault(split, []).append(name)
        elif found := _SPLIT.findall(name.lower()):
            splits.setdefault(found[-1], []).append(name)
    return splits if len(splits) > 1 or (splits and split) else {"": data}


def _declared_splits(source: str, card: str, data: list[str], reading: Reading) -> dict[str, list[str]]:
    """Splits as the `configs` of a data set card give them."""
    header = re.match(r"---\n(.*?)\n---", card, re.DOTALL)
    if not header or "configs:" not in header[1]:
        return {}
    import yaml

    try:
        configs = {str(config["config_name"]): config for config in yaml.safe_load(header[1])["configs"]}
        defaults = [name for name, config in configs.items() if config.get("default") or name == "default"]
        chosen = reading.subset or next(iter(defaults or (configs if len(configs) == 1 else ())), None)
        if chosen not in configs:
            raise InputError(f"{source} has the subsets {listed(configs)}. Name one in read.subset.")
        folder = configs[chosen].get("data_dir", "")
        splits: dict[str, list[str]] = {}
        for entry in _as_list(configs[chosen].get("data_files", "*")):
            split, paths = (str(entry["split"]), entry["path"]) if isinstance(entry, dict) else ("", entry)
            patterns = [str(PurePosixPath(folder, path)).replace("**/", "*") for path in _as_list(paths)]
            fits = [name for name in data if any(fnmatchcase(name, pattern) for pattern in patterns)]
            splits.setdefault(split, []).extend(fits)
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source}: the configs in README.md cannot be read. Give a data file instead.") from error
    return _named_splits(splits[""], None, reading.split) if "" in splits else splits


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _hub_files(source: str, reading: Reading) -> Files:
    reference = _HUB.fullmatch(source)
    if not reference:
        raise InputError(f"{source} is not a data set reference. Write hf://owner/name, then any @revision or /path.")
    from huggingface_hub import HfApi

    repo, inner = reference["repo"], (reference["inner"] or "").strip("/")
    hub = HfApi(endpoint=os.environ.get("HF_ENDPOINT"))

    def ask(call: Callable[..., Any], *args: str, **options: Any) -> Any:
        try:
            return call(repo, *args, **options)
        except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{source} could not be fetched ({cause}). Check the name and the network, and set HF_TOKEN if "
                "the data set is private or gated."
            ) from error

    revision = reference["revision"] and unquote(reference["revision"])
    info = ask(hub.dataset_info, revision=revision, files_metadata=True, timeout=30)
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or ()}
    if not (revision or inner or _data_files(sizes)):  # A loading script, or a format such as Arrow.
        files = _hub_files(f"hf://{repo}@{_CONVERTED}", reading)
        files.notes.insert(0, f"{source} holds no file that can be read, so the hub's Parquet copy was.")
        return files
    if revision == _CONVERTED and not inner:
        inner, reading = _converted_subset(source, sizes, reading), reading.model_copy(update={"subset": None})

    def fetch(name: str) -> Path:
        return Path(ask(hub.hf_hub_download, name, repo_type="dataset", revision=info.sha))

    inside = [name for name in sizes if not inner or name.startswith(f"{inner}/")]
    names, notes = ([inner], []) if inner in sizes else _choose(source, inside, fetch, reading)
    check_size(source, sum(sizes[name] for name in names))
    return Files({f"hf://{repo}/{name}": fetch(name) for name in names}, notes)
