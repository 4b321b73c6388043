"""Talks to the Hugging Face hub, and turns its failures into short messages."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils import logging
from huggingface_hub.utils.tqdm import tqdm

from ...schemas.errors import InputError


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
