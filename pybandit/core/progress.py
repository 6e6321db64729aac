"""Progress bars for long jobs: on standard error, and only in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

ProgressCallback = Callable[[int], None]
_DELAY_SECONDS = 1.0


@contextmanager
def open_progress_bar(label: str, total: int, enabled: bool = True) -> Iterator[ProgressCallback]:
    """Yield a thread-safe callback that adds its argument to the completed count."""
    start_time, completed, lock = time.monotonic(), 0, Lock()
    render: ProgressCallback | None = None

    with ExitStack() as stack:

        def advance(amount: int) -> None:
            nonlocal completed, render
            with lock:
                completed += amount
                if not render and enabled and time.monotonic() - start_time > _DELAY_SECONDS:
                    render = _open_bar(stack, label, total)
                if render:
                    render(completed)

        yield advance


def _open_bar(stack: ExitStack, label: str, total: int) -> ProgressCallback:
    if not ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())):
        return lambda completed: None
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # A notebook redraws a line of standard error as a terminal does, and so needs no widgets.
    console = Console(stderr=True, force_terminal=True, force_jupyter=False)
    bar = Progress(console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    task = stack.enter_context(bar).add_task(escape(label), total=total)
    return lambda completed: bar.update(task, completed=completed)
