"""Decorators for the hot loops, and the threads that run them."""

import hashlib
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray
from tqdm import tqdm

from mors_core.parameters import Parameters

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Record = Any

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

HOME = platformdirs.user_cache_path("mors", appauthor=False)

_config: Any = numba.config


class _KernelCache(FunctionCache):
    """Numba's cache, except that a damaged file or a full disk costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba would first import its whole compiler, of which compiled code needs only this.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:
            shutil.rmtree(self.cache_path, ignore_errors=True)
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            shutil.rmtree(self.cache_path, ignore_errors=True)


def kernel_folders() -> list[Path]:
    """Where compiled code may be kept. The first that can be written to is used."""
    homes = (os.environ.get(name) or HOME for name in ("NUMBA_CACHE_DIR", "MORS_CACHE_DIR"))
    return [Path(home).expanduser() / "mors-kernels" for home in homes]


def _source_digest(function: Callable[..., Any]) -> str:
    """Of the function's file, and of the files of every compiled function that it imports."""
    imported = {
        value.source_digest
        for value in function.__globals__.values()
        if hasattr(value, "source_digest") and value.__module__ != function.__module__
    }
    sources = (Path(file).read_bytes() for file in (__file__, function.__code__.co_filename))
    return hashlib.sha256(b"".join(sources) + repr(sorted(imported)).encode()).hexdigest()


def _cache_in(folder: Path, function: Callable[..., Any]) -> _KernelCache:
    folder.mkdir(parents=True, exist_ok=True)
    # Numba would take another folder without a word, so fail here if this one is read-only.
    TemporaryFile(dir=folder).close()
    others_folder, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
    try:
        return _KernelCache(function)
    finally:
        _config.CACHE_DIR = others_folder


def _compile(function: F, **options: bool) -> F:
    jit: Any = numba.njit
    compiled = jit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    # With no source file, as in a notebook, or no folder to write to, nothing is kept.
    for folder in kernel_folders():
        with suppress(OSError, RuntimeError):
            # Numba misses an edit in another file, so the folder is named after all the sources.
            compiled.source_digest = _source_digest(function)
            compiled._cache = _cache_in(folder / compiled.source_digest[:12], function)
            break
    return compiled


def kernel(function: F) -> F:
    """Compile a function. It runs without the interpreter lock, and checks no index."""
    return _compile(function)


def step(function: F) -> F:
    """Compile a piece of a hot loop, which is written into the kernels that call it.

    It may not make an array, which spares it reference counting. Python can call it too.
    """
    return _compile(function, _nrt=False, forceinline=True)


@lru_cache(maxsize=8)
def as_record(settings: Parameters) -> Record:
    """The numbers among some settings, in a form that a kernel reads by the same names."""
    kinds = {name: field.annotation for name, field in type(settings).model_fields.items()}
    numbers = [(name, kind) for name, kind in kinds.items() if kind in (int, float)]
    return np.array(tuple(getattr(settings, name) for name, _ in numbers), numbers).view(
        np.recarray
    )[()]


def progress(total: int, label: str) -> Any:
    """A bar that appears only on a terminal, and only if the work takes a while."""
    return tqdm(total=total, desc=label, leave=False, delay=1, disable=None)


def threads() -> int:
    return _config.NUMBA_NUM_THREADS


def in_blocks(
    work: Callable[[Ints], T], rows: Ints, size: int, label: str
) -> Iterator[tuple[Ints, T]]:
    """Run `work` on blocks of rows on all cores, and yield the results in order.

    Blocks do not depend on the number of threads, so results do not either. Few are in flight
    at a time, which bounds memory and lets Ctrl-C through.
    """
    blocks: Sequence[Ints] = [rows[start : start + size] for start in range(0, len(rows), size)]
    running: deque[Future[T]] = deque()
    executor = ThreadPoolExecutor(threads())
    try:
        with progress(len(rows), label) as bar:
            for number, block in enumerate(blocks):
                for ahead in blocks[number + len(running) : number + 2 * threads()]:
                    running.append(executor.submit(work, ahead))
                yield block, running.popleft().result()
                bar.update(len(block))
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
