"""The encoder in use, and the one that runs on this machine."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from memories.embeddings import download, runtime
from memories.embeddings.base import Embedding, Encoder, Window, unit
from memories.embeddings.remote import RemoteEncoder
from memories.embeddings.runtime import Network
from memories.embeddings.settings import Choice, chosen, multilingual

_remote = lru_cache(maxsize=1)(RemoteEncoder)
# Only the worker uses them, and it gives way to the web server.
_cores = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "backlog")


class LocalEncoder(Encoder):
    def __init__(self, folder: Path, choice: Choice) -> None:
        # Imported here so that the scheduler and most commands never load it.
        from tokenizers import Tokenizer

        super().__init__(choice)
        self._recipe = download.read_recipe(folder, choice)
        self.query_prefix, self.text_prefix = self._recipe.query_prefix, self._recipe.text_prefix
        self._network = Network(folder)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # Some come set to pad and cut every text to one length.
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        framed, (word, *_) = self._tokenizer.encode("a").ids, self.units("a")
        self._opening, self._closing = framed[: framed.index(word)], framed[framed.index(word) + 1 :]
        if most := self._recipe.most_tokens:
            self.window_tokens = min(self.window_tokens, most - len(self._opening) - len(self._closing))
        self.calibrate()

    def units(self, text: str) -> list[int]:
        text = text.lower() if self._recipe.is_lower_case else text
        # Markers such as <|endoftext|> in users' text stay text.
        return self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids

    def encode(
        self, windows: Sequence[Window], *, are_queries: bool = False, is_patient: bool = False
    ) -> list[Embedding]:
        states = (self._network.run([*self._opening, *one, *self._closing]) for one in windows)
        return [self._pooled(one, self.query_prefix if are_queries else self.text_prefix) for one in states]

    def encode_each(self, windows: Sequence[Window], *, are_queries: bool) -> list[Embedding]:
        return list(_cores.map(lambda one: self.encode([one], are_queries=are_queries)[0], windows))

    def _pooled(self, states: Embedding, prefix: str) -> Embedding:
        if states.ndim == 1:
            return unit(states)
        pooling = self._recipe.pooling
        if pooling in ("first", "last"):
            return unit(states[-(pooling == "last")])
        if prefix and not self._recipe.pools_prefix:
            states = states[min(len(self._opening) + len(self.units(prefix.rstrip())), len(states) - 1) :]
        return unit(states.max(axis=0) if pooling == "max" else states.mean(axis=0))


def get_encoder(choice: Choice | None = None) -> Encoder | None:
    """None while its files are missing or damaged, or its endpoint is away; callers then go by words."""
    choice = choice or chosen()
    if choice == multilingual() and not download.has_encoder(choice):
        download.fetch_in_background()
    if not choice.provider:
        return runtime.load(LocalEncoder, choice.folder, choice)
    remote = _remote(choice, settings.ENCODER_KEY)
    return remote if remote.is_ready() else None
