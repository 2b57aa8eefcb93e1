"""Progress while numba compiles the engine, which it does on a machine's first run."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count

from numba.core.event import Event, Listener, install_listener


def while_compiling(tell: Callable[[str], object]) -> AbstractContextManager[object]:
    """Within this context, `tell` hears of each kernel that is not in the cache."""
    steps = count(1)

    class Teller(Listener):  # type: ignore[misc]
        def on_start(self, event: Event) -> None:
            if event.data["dispatcher"].py_func.__module__.startswith("mobsim."):
                tell(f"First run: compiling part {next(steps)}")

        def on_end(self, event: Event) -> None:
            pass

    context: AbstractContextManager[object] = install_listener("numba:compile", Teller())
    return context
