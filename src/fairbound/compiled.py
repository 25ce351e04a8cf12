"""How kernels are compiled."""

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


def _compile(function: _Function, *, fastmath: bool | set[str], inline: str) -> _Function:
    jit = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath, inline=inline)
    dispatcher = jit(function)
    try:  # noqa: SIM105
        dispatcher.enable_caching()
    except RuntimeError:
        pass  # No folder is writable, so each run compiles for itself.
    return cast("_Function", dispatcher)


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Explains, once, why a first run pauses."""

    said = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.said and str(module).startswith("fairbound."):
            self.said = True
            print("fairbound: compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """Numba requires this hook."""


event.register("numba:compile", _CompilationNotice())
