"""The command line. Commands import their heavy parts only when they run, so --help is quick."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from models.interface import SetupError
from producers.errors import FatalError, UsageError

_NAMES = (
    "align backup brief check dead_letters demo download evaluate export load produce replay "
    "report review run serve sync train"
)
_COMMANDS = [getattr(import_module(f"worker.commands.{name}"), name) for name in _NAMES.split()]


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            name = ctx.invoked_subcommand or ""
            usage = click.Context(self.commands[name], ctx, name)
            raise click.UsageError(str(error), usage) from error
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (FatalError, SetupError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, commands=_COMMANDS)
@click.version_option(package_name="newsalign")
def main() -> None:
    """Tell which topics and sentences of a news article each comment is about.

    Every option can also be a variable, such as NEWSALIGN_APP_ID for --app-id, or a line of the
    file that --config names.
    """
    # A batch holds many thousands of small objects, which the collector would go over and over.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or it would go over all of numba's objects once more at exit
