import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gguf
import huggingface_hub
import numpy as np
import pytest
from huggingface_hub import constants, errors

from benchwright.llm.embedded import convert
from benchwright.llm.embedded.engine import gguf_path
from benchwright.schemas.errors import InputError

QUERY = np.repeat(np.arange(32, dtype="<f4"), 32).reshape(32, 32)
CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "hidden_size": 32,
    "intermediate_size": 32,
    "max_position_embeddings": 64,
    "rope_theta": 10000,
    "rms_norm_eps": 1e-5,
    "vocab_size": 4,
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "benchwright"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my model"
    folder.mkdir()
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"id": 0, "content": "<s>", "special": True}],
        "model": {"vocab": {"a": 1, "aa": 2}, "merges": [["a", "a"]]},
    }
    settings = {"bos_token": "<s>", "eos_token": "<s>", "chat_template": "{{ messages }}"}
    for name, content in zip(convert.DESCRIPTIONS, (CONFIG, tokenizer, settings), strict=True):
        (folder / name).write_text(json.dumps(content))
    entry = {"dtype": "F32", "shape": [32, 32], "data_offsets": [0, QUERY.nbytes]}
    header = json.dumps({"model.layers.0.self_attn.q_proj.weight": entry}).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + QUERY.tobytes())
    return folder


@pytest.fixture
def hub(folder, monkeypatch):
    """Offers `folder` as every repository, and lists what was fetched."""
    fetched = []

    def model_info(repo, **_):
        files = [SimpleNamespace(rfilename=file.relative_to(folder).as_posix()) for file in folder.rglob("*.*")]
        return SimpleNamespace(sha="1", siblings=files)

    def download(repo, name, **_):
        fetched.append(name)
        return str(folder / name)

    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return fetched


def refusal(model):
    with pytest.raises(InputError) as raised:
        gguf_path(model)
    assert len(str(raised.value).splitlines()) <= 2
    assert model in str(raised.value)
    return str(raised.value)


def test_a_folder_is_converted_once_and_its_heads_interleaved(folder, capsys):
    with ThreadPoolExecutor(4) as threads:
        (path,) = set(threads.map(gguf_path, [f"local/{folder}"] * 4))
    assert capsys.readouterr().err.count("Converting") == 1
    (tensor,) = gguf.GGUFReader(path).tensors
    assert tensor.name == "blk.0.attn_q.weight"
    assert gguf.dequantize(tensor.data, tensor.tensor_type)[:9, 0].round().tolist() == [0, 4, 1, 5, 2, 6, 3, 7, 8]


def test_a_changed_folder_is_converted_again(folder):
    first = gguf_path(f"local/{folder}")
    (folder / "config.json").write_text(json.dumps(CONFIG | {"rope_theta": 5}))
    assert gguf_path(f"local/{folder}").read_bytes() != first.read_bytes()


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_a_damaged_file_is_refused_and_leaves_nothing(folder, cache, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    assert "damaged" in refusal(f"local/{folder}")
    assert {file.suffix for file in cache.iterdir()} <= {".lock"}


def test_another_architecture_is_refused_before_its_weights_are_fetched(folder, hub):
    (folder / "config.json").write_text('{"model_type": "gpt2"}')
    assert "its architecture is gpt2" in refusal("local/owner/repo")
    assert "model.safetensors" not in hub


@pytest.mark.parametrize(
    ("suffix", "files"),
    [
        ("", ["m-Q4_K_M.gguf"]),
        (":q8_0", ["m-Q8_0.gguf"]),
        (":m-Q8_0.gguf", ["m-Q8_0.gguf"]),
        (":F16", ["big/m-F16-00001-of-00002.gguf", "big/m-F16-00002-of-00002.gguf"]),
    ],
)
def test_one_gguf_build_is_fetched_and_remembered(folder, hub, monkeypatch, suffix, files):
    (folder / "big").mkdir()
    for name in {"m-Q4_K_M.gguf", "m-Q8_0.gguf", "m-BF16.gguf", "mmproj-Q8_0.gguf", *files}:
        (folder / name).write_bytes(b"GGUF")
    assert gguf_path(f"local/owner/repo{suffix}") == folder / files[0]
    assert "m-Q8_0.gguf" in refusal("local/owner/repo:Q2_K")
    monkeypatch.setattr(huggingface_hub, "model_info", None)
    assert gguf_path(f"local/owner/repo{suffix}") == folder / files[0]
    assert hub == files


def test_an_unknown_repository_and_a_lost_network_are_told_apart(monkeypatch):
    missing = SimpleNamespace(status_code=404, headers={}, request=None)
    faults = [ConnectionError("no route\nmore"), errors.HfHubHTTPError("gone", response=missing)]

    def model_info(repo, **_):
        raise faults.pop()

    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    assert "Check the spelling" in refusal("local/owner/repo")
    assert "needs the network" in refusal("local/owner/repo")


@pytest.mark.parametrize("name", ["", "smol", "models/absent.gguf", "/absent/folder", "./absent"])
def test_a_missing_path_is_named(name):
    assert "no file or folder" in refusal(f"local/{name}")


def test_a_file_of_another_kind_is_named(folder):
    assert "not a GGUF file" in refusal(f"local/{folder}/model.safetensors")
