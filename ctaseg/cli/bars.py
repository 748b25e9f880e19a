"""A progress bar for one job in a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from ctaseg.progress import STAGES, Progress


@contextmanager
def shown_progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = (rich.TextColumn("{task.description:<8}"), rich.BarColumn(), rich.TimeElapsedColumn())
    with rich.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=len(STAGES))

        def show(stage: str, fraction: float) -> None:
            bar.update(
                task, description=stage, completed=STAGES.index(stage) + fraction if stage in STAGES else None
            )

        yield Progress(show)
