"""A model's folder, loaded into ONNX Runtime."""

import ctypes
import logging
import platform
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

logger = logging.getLogger(__name__)

GRAPH = "model.onnx"
# The output of an export that does its own pooling.
POOLED = "sentence_embedding"
Loaded = TypeVar("Loaded")


class Network:
    def __init__(self, folder: Path) -> None:
        # Imported here so that the scheduler and most commands never load it.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # One thread survives gunicorn's fork, and requests already run side by side.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Both would keep the memory of the busiest moment for good.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        outputs = [one.name for one in self._session.get_outputs()]
        self.output = POOLED if POOLED in outputs else outputs[0]

    def run(self, tokens: list[int]) -> NDArray[np.float32]:
        """One text at a time: without padding, a batch would be no faster."""
        ids = np.array([tokens], dtype=np.int64)
        return self._session.run([self.output], {name: _input(name, ids) for name in self._inputs})[0][0]


def _input(name: str, ids: NDArray[np.int64]) -> NDArray[np.int64]:
    if name == "attention_mask":
        return np.ones_like(ids)
    if name == "token_type_ids":
        return np.zeros_like(ids)
    return np.arange(ids.size, dtype=np.int64)[None] if name == "position_ids" else ids


_loading = threading.Lock()
_loaded: dict[tuple[Any, ...], tuple[int, Any]] = {}


def load(kind: Callable[..., Loaded], folder: Path, *options: Hashable) -> Loaded | None:
    """`kind(folder, *options)`, made once; None while the folder's files are missing or damaged."""
    try:
        changed = (folder / GRAPH).stat().st_mtime_ns
    except OSError:
        return None
    with _loading:
        # Running processes must notice files that were fetched again.
        known = _loaded.get((kind, folder, *options))
        if known is None or known[0] != changed:
            known = _loaded[kind, folder, *options] = changed, _load(kind, folder, *options)
        return known[1]


def unload(kind: Callable[..., Any]) -> None:
    with _loading:
        for key in [key for key in _loaded if key[0] is kind]:
            del _loaded[key]
    _give_memory_back()


def _load(kind: Callable[..., Any], folder: Path, *options: Hashable) -> Any:
    try:
        return kind(folder, *options)
    except Exception as error:
        # ONNX Runtime's errors share no base class.
        logger.error("The model %s is damaged; `teamlore fetch_model` replaces it. %s", folder.name, error)
        return None
    finally:
        _give_memory_back()


def _give_memory_back() -> None:
    """Loading leaves tens of megabytes free in the heap, which glibc keeps until it is told otherwise."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
