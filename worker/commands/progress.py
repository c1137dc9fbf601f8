"""Shows progress bars on a terminal while a command runs, and counts at its end."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, NoReturn

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

if TYPE_CHECKING:
    from worker.engine.outputs import Output


def progress_bars(*, hidden: bool = False) -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=hidden or not console.is_terminal,
    )


def count_outcome(outcomes: Counter[str], output: "Output") -> None:
    outcomes[output.outcome] += 1
    if output.outcome == "dead_letter":
        print(output, file=sys.stderr)


def exit_with_summary(outcomes: Counter[str]) -> NoReturn:
    outcomes["rejected"] = outcomes.pop("dead_letter", 0)
    print(", ".join(f"{name}: {count:,}" for name, count in outcomes.items()), file=sys.stderr)
    sys.exit(1 if outcomes["rejected"] else 0)
