"""How kernels are compiled."""

import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. The kernel releases the GIL.

    Kernels run on `fairbound.threads` and never use Numba's `parallel`, whose thread pools
    survive neither a fork nor two calling threads.
    """
    return _compile(function, fastmath=False, inline="never")


def vector_kernel(function: _Function) -> _Function:
    """A `kernel` whose sums may be reordered and fused, so that its loops vectorise."""
    return _compile(function, fastmath=_REORDERING, inline="never")


def repeatable_kernel(function: _Function) -> _Function:
    """A `vector_kernel` for work that magnifies rounding, such as training. Its like inline it.

    A call would reach one optimised copy in the run that compiles it and another in runs that load
    the cache, and the two round differently.
    """
    return _compile(function, fastmath=_REORDERING, inline="always")


def inlined_kernel(function: _Function) -> _Function:
    """A short `kernel`, or one that only joins others. Its callers take in its code.

    Numba optimises a callee again in every caller, so each layer of calls slows the first run.
    """
    return _compile(function, fastmath=False, inline="always")


def _compile(function: _Function, *, fastmath: bool | set[str], inline: str) -> _Function:
    jit = numba.njit(
        nogil=True, error_model="numpy", fastmath=fastmath, inline=inline, no_cfunc_wrapper=True
    )
    dispatcher = jit(function)
    try:  # noqa: SIM105
        dispatcher.enable_caching()
    except RuntimeError:
        pass  # No folder is writable, so each run compiles for itself.
    return cast("_Function", dispatcher)


class _Compilations(event.Listener):  # type: ignore[misc]
    """Explains, once, why a first run pauses, and shortens the pause.

    Compiling makes so many objects that searching them for garbage would take a tenth of its time.
    """

    said = False
    paused_for: Any = None

    def on_start(self, compilation: Any) -> None:
        if not str(compilation.data["dispatcher"].py_func.__module__).startswith("fairbound."):
            return
        if not self.said:
            self.said = True
            print("fairbound: compiling for this machine; later runs skip this.", file=sys.stderr)
        if gc.isenabled():
            self.paused_for = compilation.data
            gc.disable()

    def on_end(self, compilation: Any) -> None:
        """Numba calls this after a failure too."""
        if compilation.data is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _Compilations())
