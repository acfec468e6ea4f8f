"""Progress of long work. The library is silent; the command line turns the bars on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_bars: ContextVar["Progress | None"] = ContextVar("bars", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Draw a bar on standard error, if that is a terminal, for each `stage` in the block."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        token = _bars.set(bars)
        try:
            yield
        finally:
            _bars.reset(token)


@contextmanager
def stage(description: str, total: float | None = None) -> Iterator[Callable[[], None]]:
    """Show a bar of `total` steps, and yield the function to call after each step.

    Without a `total`, the bar only pulses. Outside `showing_progress`, nothing is shown.
    """
    bars = _bars.get()
    if bars is None:
        yield lambda: None
        return
    task = bars.add_task(description, total=total)
    try:
        yield lambda: bars.advance(task)
    finally:
        bars.remove_task(task)
