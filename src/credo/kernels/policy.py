"""How every kernel is compiled."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from credo import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: NaN marks values that are not constants, and sums must repeat exactly.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(signature: object) -> Callable[[Function], Function]:
    """Compile now, for this signature alone, or load what an earlier run compiled."""

    def compiled(function: Function) -> Function:
        progress.report("Preparing the engine (slow only the first time)")
        # Numba tries its own folders first: beside the source, and in the user's home.
        for place in (nullcontext, _private_cache):
            with suppress(RuntimeError, OSError), place():  # It is read-only, or full.
                return cast(Function, _cached(function, signature))
        return cast(Function, numba.njit(signature, **_OPTIONS)(function))

    return compiled


def _cached(function: Callable[..., Any], signature: object) -> object:
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT is set.
        return function
    dispatcher._cache = _QuickCache(function)
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba readies its whole compiler, and SciPy, before it loads compiled code. That is most of
    a short command's time, and the code needs only the memory manager. This reaches into Numba,
    which is why pyproject.toml caps its version."""

    def load_overload(self, signature: object, context: object) -> object:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@contextmanager
def _private_cache() -> Iterator[None]:
    """Numba's setting is global, so it is changed only while no other thread can compile."""
    config: Any = numba.config
    with global_compiler_lock:
        before, config.CACHE_DIR = config.CACHE_DIR, private_folder()
        try:
            yield
        finally:
            config.CACHE_DIR = before


def private_folder() -> str:
    """A lasting folder among the temporary files. What it holds is run, so it must be private."""
    if os.name != "posix":
        raise PermissionError("Who may write to a folder is not known.")
    user, parent = os.geteuid(), Path(tempfile.gettempdir()).resolve()
    for above in map(os.stat, (parent, *parent.parents)):
        is_shared = above.st_mode & 0o022 and not above.st_mode & stat.S_ISVTX
        if is_shared or above.st_uid not in (0, user):
            raise PermissionError(f"Others could replace a folder in {parent}.")
    folder = parent / f"credo-cache-{user}"
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != user or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private.")
    return str(folder)


def helper(function: Function) -> Function:
    """Compile as a part of the kernels that call it."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
