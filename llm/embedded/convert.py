"""Turns safetensors weights of the SmolLM2 kind into a quantised GGUF file, a tensor at a time and without torch."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from ...schemas.errors import InputError

DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")

# Four bits ruin a small model; a larger one bears them, and runs nearly twice as fast.
_FOUR_BITS_FROM = 1_000_000_000
_STORED = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_Type = gguf.GGMLQuantizationType


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    file: Path
    offset: int


def check_supported(folder: Path, model: str) -> None:
    """Reads only DESCRIPTIONS, so a model can be refused before its weights are downloaded."""
    config, tokenizer, settings = _describe(folder)
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if config.get("model_type") != "llama":
        fault = f"its architecture is {config.get('model_type')}"
    elif config.get("rope_scaling") or config.get("quantization_config"):
        fault = "it has scaled positions or quantised weights"
    elif [step["type"] for step in steps] != ["Digits", "ByteLevel"]:
        fault = "it has another kind of tokenizer"
    elif not isinstance(settings.get("chat_template"), str):
        fault = "its tokenizer_config.json has no chat template"
    else:
        return
    raise unsupported(model, fault)


def unsupported(model: str, fault: str) -> InputError:
    return InputError(
        f"{model} cannot be converted: {fault}, and only chat models built like SmolLM2-Instruct can.\n"
        "Name a GGUF build of it instead: local/OWNER/REPO-GGUF or local/PATH.gguf."
    )


def convert(folder: Path, target: Path) -> None:
    config, tokenizer, settings = _describe(folder)
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads", heads)
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, config["vocab_size"], tokenizer, settings)

    tensors = list(_tensors(folder))
    large = sum(prod(tensor.shape) for tensor in tensors) >= _FOUR_BITS_FROM
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None or tensor.dtype not in _STORED:
            raise ValueError(f"unexpected tensor {tensor.name} of type {tensor.dtype}")
        kind = _quantisation(tensor, large)
        size = prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor in tensors:
            values = _read(tensor)
            if ".q_proj." in tensor.name or ".k_proj." in tensor.name:
                # Hugging Face rotates a head's two halves against each other; llama.cpp rotates neighbouring rows.
                values = values.reshape(-1, 2, head_size // 2, *tensor.shape[1:]).swapaxes(1, 2).reshape(tensor.shape)
            writer.write_tensor_data(gguf.quantize(values, _quantisation(tensor, large)))
    finally:
        writer.close()


def _describe(folder: Path) -> list[dict[str, Any]]:
    return [json.loads((folder / name).read_bytes()) for name in DESCRIPTIONS]


def _add_tokenizer(writer: gguf.GGUFWriter, size: int, tokenizer: dict[str, Any], settings: dict[str, Any]) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    texts = {number: text for text, number in ids.items()}
    kinds = {t["id"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([texts.get(number, f"[PAD{number}]") for number in range(size)])
    writer.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in range(size)])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def _tensors(folder: Path) -> Iterator[_Tensor]:
    """A safetensors file is the length of a JSON header, the header, then the raw values."""
    for file in sorted(folder.glob("model*.safetensors")):
        with file.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            if length > file.stat().st_size:
                raise ValueError(f"{file.name} is not a safetensors file")
            header = json.loads(stream.read(length))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            yield _Tensor(name, tuple(entry["shape"]), entry["dtype"], file, 8 + length + entry["data_offsets"][0])


def _read(tensor: _Tensor) -> np.ndarray:
    stored = np.fromfile(tensor.file, _STORED[tensor.dtype], prod(tensor.shape), offset=tensor.offset)
    if tensor.dtype == "BF16":  # the top half of a float32
        return np.left_shift(stored, 16, dtype=np.uint32).view(np.float32).reshape(tensor.shape)
    return stored.astype(np.float32).reshape(tensor.shape)


def _quantisation(tensor: _Tensor, large: bool) -> gguf.GGMLQuantizationType:
    if len(tensor.shape) == 1 or tensor.shape[-1] % 32:
        return _Type.F32
    return _Type.Q4_0 if large and ".layers." in tensor.name else _Type.Q8_0
