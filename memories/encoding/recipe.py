"""What a model's sentence-transformers files say should happen before and after its network."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memories.encoding.choice import Choice

POOLING = "pooling.json"
MODULES = "modules.json"
# These are kept beside the graph, under the names that they are published with.
NETWORK, INPUT, PROMPTS = "config.json", "sentence_bert_config.json", "config_sentence_transformers.json"
POOLINGS = {
    "cls": "first",
    "cls_token": "first",
    "lasttoken": "last",
    "max": "max",
    "max_tokens": "max",
    "mean": "mean",
    "mean_tokens": "mean",
    # It differs from the mean only in length, and vectors are of length one.
    "mean_sqrt_len_tokens": "mean",
}


@dataclass(frozen=True)
class Recipe:
    pooling: str
    pools_prefix: bool
    query_prefix: str
    text_prefix: str
    is_lower_case: bool
    most_tokens: int | None


def read(folder: Path, choice: Choice) -> Recipe:
    """The operator's settings come first. Raises ValueError for what cannot be done as the model says."""
    pooling, given, described = (_load(folder / name) for name in (POOLING, INPUT, PROMPTS))
    prompts = described.get("prompts") or {}
    usual = prompts.get(described.get("default_prompt_name"), "")
    for_texts = next((prompts[name] for name in ("document", "passage", "corpus") if name in prompts), usual)
    limits = (given.get("max_seq_length"), _load(folder / NETWORK).get("max_position_embeddings"))
    return Recipe(
        pooling=choice.pooling or _pooling(pooling),
        pools_prefix=pooling.get("include_prompt", True),
        query_prefix=choice.query_prefix or prompts.get("query", usual),
        text_prefix=choice.text_prefix or for_texts,
        is_lower_case=bool(given.get("do_lower_case")),
        most_tokens=min(filter(None, limits), default=None),
    )


def check_steps(folder: Path) -> None:
    """For a network that gives the states of tokens, where only pooling is left to do."""
    for module in _load(folder / MODULES):
        if (kind := module["type"].rpartition(".")[2]) not in ("Transformer", "Pooling", "Normalize"):
            raise ValueError(f"its {MODULES} has a {kind} step, which Teamlore cannot run")


def published_pooling(folder: Path) -> str | None:
    """Where the model says that its pooling is described."""
    steps = (module for module in _load(folder / MODULES) if module["type"].endswith(".Pooling"))
    return next((f"{module['path']}/config.json" for module in steps), None)


def _pooling(config: dict[str, Any]) -> str:
    switches = [name[13:] for name, is_on in config.items() if name.startswith("pooling_mode_") and is_on]
    modes = config.get("pooling_mode") or switches or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in POOLINGS:
        raise ValueError(f"it is pooled by {mode}, which Teamlore cannot do")
    return POOLINGS[mode]


def _load(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else {}
