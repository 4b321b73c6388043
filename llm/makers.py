"""Who made a model, as far as its name says. One maker's models share their training, and so their habits."""

import re

from ..schemas.settings.models import ModelSpec

_FAMILIES = {
    "Alibaba": "qwen|qwq",
    "Allen AI": "olmo|tulu",
    "Amazon": "nova|titan",
    "Anthropic": "claude",
    "Cohere": "command|aya",
    "DeepSeek": "deepseek",
    "Google": "gemini|gemma",
    "Hugging Face": "smollm",
    "IBM": "granite",
    "Meta": "llama",
    "Microsoft": "phi",
    "Mistral": "mistral|mixtral|ministral|magistral|codestral|devstral|pixtral",
    "Moonshot": "kimi",
    "OpenAI": r"gpt|chatgpt|^o\d",
    "xAI": "grok",
    "Zhipu": "glm",
}
_MAKERS = list(_FAMILIES)
_FAMILY = re.compile(rf"(?<![a-z])(?:{'|'.join(f'({words})' for words in _FAMILIES.values())})(?![a-z])")


def maker_of(spec: ModelSpec) -> str | None:
    """By the first family in the model's name. A prefix such as `openai/` says who serves it, not who made it."""
    if spec.maker:
        return next((known for known in _MAKERS if known.casefold() == spec.maker.casefold()), spec.maker)
    found = _FAMILY.search(spec.model.rpartition("/")[2].lower())
    return _MAKERS[found.lastindex - 1] if found and found.lastindex else None
