"""Text to vectors, on this machine."""

import json
from collections.abc import Sequence
from pathlib import Path

from memories.encoding.base import Embedding, Encoder, Window, unit
from memories.encoding.choice import Choice
from memories.encoding.runtime import Network

POOLING = "pooling.json"


class LocalEncoder(Encoder):
    def __init__(self, folder: Path, choice: Choice) -> None:
        # Imported here so that the scheduler and most commands never load it.
        from tokenizers import Tokenizer

        super().__init__(choice)
        self._network = Network(folder)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # Some come set to pad and cut every text to one length.
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        framed, (word, *_) = self._tokenizer.encode("a").ids, self.units("a")
        self._opening, self._closing = framed[: framed.index(word)], framed[framed.index(word) + 1 :]
        self._pooling = choice.pooling or _published_pooling(folder)
        self.calibrate()

    def units(self, text: str) -> list[int]:
        # Markers such as <|endoftext|> in users' text stay text.
        return self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids

    def encode(
        self, windows: Sequence[Window], *, are_queries: bool = False, is_patient: bool = False
    ) -> list[Embedding]:
        return [self._pooled(self._network.run([*self._opening, *one, *self._closing])) for one in windows]

    def _pooled(self, states: Embedding) -> Embedding:
        if states.ndim == 1:
            return unit(states)
        return unit(states.mean(axis=0) if self._pooling == "mean" else states[-(self._pooling == "last")])


def _published_pooling(folder: Path) -> str:
    """As the model's sentence-transformers configuration has it."""
    modes = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
    if modes.get("pooling_mode_cls_token"):
        return "first"
    return "last" if modes.get("pooling_mode_lasttoken") else "mean"
