"""How kernels are compiled, cached and given their arguments."""

import gc
import hashlib
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof, types, version_info
from numba.core import event
from numba.extending import intrinsic

from catgrid.core.files import locked

NEWEST_TESTED = (0, 68)  # a later Numba compiles in its own way, to the same effect but slower
SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
# Kernels allocate nothing, so they need no reference counts.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
if SHORTENED := version_info.short <= NEWEST_TESTED:
    from catgrid.trees import compiler

    OPTIONS["pipeline_class"] = compiler.Shortened

# Decorators for kernels that only kernels call.
kernel = njit(**OPTIONS, no_cpython_wrapper=True)
inlined = njit(**OPTIONS, no_cpython_wrapper=True, forceinline=True)
summing = njit(**OPTIONS, no_cpython_wrapper=True, fastmath={"reassoc"})


class Notice(event.Listener):
    """Logs a message when compiling starts, so not if the code is in the cache."""

    def __init__(self, message: str) -> None:
        self.message = message

    def on_start(self, _: Any) -> None:
        if self.message:
            logging.getLogger("catgrid").warning(self.message)
        self.message = ""

    def on_end(self, _: Any) -> None:
        pass


class Entry:
    """A kernel that Python calls. Its machine code, with all that it calls, is cached on disk."""

    def __init__(self, function: Callable[..., Any], notice: str = "") -> None:
        # Numba names the cache after the function, and misses edits to a callee in another file.
        function.__qualname__ += "_" + hashlib.sha256(SOURCES).hexdigest()[:12]
        try:
            self.dispatcher = njit(**OPTIONS, cache=True)(function)
        except RuntimeError:  # no folder is writable, so each process compiles for itself
            self.dispatcher = njit(**OPTIONS)(function)
        else:
            if SHORTENED:
                compiler.load_lightly(self.dispatcher)
        self.notice = Notice(notice)
        self.known: dict[tuple[Any, ...], Callable[..., Any]] = {}

    def compiled_for(self, *arguments: Any) -> Callable[..., Any]:
        """The machine code for arguments of exactly these types; it does not check them again."""
        key = _kind(arguments)
        if key not in self.known:
            signature, folder = tuple(map(typeof, arguments)), self.dispatcher.stats.cache_path
            announced = event.install_listener("numba:compile", self.notice)
            with _one_at_a_time(folder), _no_garbage_collection(), announced:
                self.known[key] = self.dispatcher.compile(signature)
        return self.known[key]

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled_for(*arguments)(*arguments)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Searching the compiler's objects for cycles would take about a tenth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _one_at_a_time(folder: str | None) -> AbstractContextManager[None]:
    """One process compiles and the rest load: Numba's index is not safe for two writers."""
    try:
        import_module("msvcrt" if sys.platform == "win32" else "fcntl")
    except ImportError:  # a lock would then be a plain file, and one left behind blocks for ever
        return nullcontext()
    return locked(Path(folder, "compile.lock")) if folder else nullcontext()


def _kind(value: Any) -> Any:
    """Equal only where Numba's types are. Its `typeof` is slow enough to show in a small fit."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


@intrinsic
def at(_: Any, array: Any, offset: Any) -> Any:
    """A pointer into a contiguous array, or past a pointer. Its indices never wrap around."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = values[0]
        if isinstance(array, types.Array):
            start = context.data_model_manager[array].get(builder, start, "data")
        return builder.gep(start, [values[1]])

    return types.CPointer(array.dtype)(array, types.intp), emit
