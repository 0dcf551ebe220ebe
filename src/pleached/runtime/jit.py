"""The one place that sets Numba's options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from numba import njit
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from pleached.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _UnoptimisedLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Left to the kernel that takes this code in."""


class _StepCompiler(Compiler):
    """Spares a step LLVM's optimiser, which would go over it again at each level of calls."""

    def define_pipelines(self) -> Any:
        codegen, name = self.state.targetctx.codegen(), self.state.func_id.func_qualname
        self.state.library = _UnoptimisedLibrary(codegen, name)
        return super().define_pipelines()


_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
STEP_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": True,  # a call would copy every array descriptor in its named tuples
    "pipeline_class": _StepCompiler,
}
# Everything in fastmath but the promise of no NaN and no infinity: NaN marks a missing value.
_REORDERING = {"reassoc", "contract", "arcp", "nsz"}


def _compiled(function: Function, **options: Any) -> Function:
    compile_it: Any = njit(**_OPTIONS, **options)
    dispatcher = compile_it(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function of arrays and scalars: cached on disk, and free of the GIL."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """A `kernel` whose floating-point sums may be reordered, so that its loops vectorise."""
    return _compiled(function, fastmath=_REORDERING)


def bare_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so is spared Numba's reference counting."""
    return _compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A small helper that is pasted into the kernels that call it."""
    return _compiled(function, inline="always")


def step(function: Function) -> Function:
    """A part of a `bare_kernel`. It has no entry from Python, so it compiles quickly."""
    return register_jitable(**STEP_OPTIONS)(function)


def vector_step(function: Function) -> Function:
    """A `step` whose floating-point sums may be reordered, so that its loops vectorise."""
    return register_jitable(fastmath=_REORDERING, **STEP_OPTIONS)(function)


class _FirstCompilation(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._pending = [announce]

    def on_start(self, _: event.Event) -> None:
        while self._pending:
            self._pending.pop()()

    def on_end(self, _: event.Event) -> None:
        """Only the start matters."""


@contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if a kernel has to be compiled because it is not in the cache."""
    with event.install_listener("numba:compile", _FirstCompilation(announce)):
        yield
