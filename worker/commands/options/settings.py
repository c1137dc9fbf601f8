"""Settings: a flag, else a NEWSALIGN_* variable, else a line of the TOML file."""

import functools
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def setting(flag: str, **attributes: Any) -> Decorator:
    """An option that the environment and the settings file can give too."""
    name = flag.split("/")[0].removeprefix("--").replace("-", "_")
    attributes.setdefault("show_default", True)
    return click.option(flag, name, envvar=f"NEWSALIGN_{name.upper()}", **attributes)


def bundle(name: str | None, *options: Decorator) -> Callable[[Command], Decorator]:
    """Make a function of some settings into a decorator that passes a command its result.

    With no `name`, the function is run for its effect alone.
    """

    def define(build: Command) -> Decorator:
        def decorate(command: Command) -> Command:
            @functools.wraps(command)
            def call(**values: Any) -> Any:
                built = build(**{key: values.pop(key) for key in wanted})
                return command(**values, **({name: built} if name else {}))

            return _with_options(call, options)

        wanted = [p.name or "" for p in click.command()(_with_options(lambda: 0, options)).params]
        return decorate

    return define


def _with_options(command: Command, options: tuple[Decorator, ...]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def read_file(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Make the file's lines the defaults. One file serves every command."""
    if path is None:
        return
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise click.BadParameter(f"{path} is not TOML in UTF-8: {error}") from error
    values = {key.replace("-", "_"): value for key, value in table.items()}
    if unknown := values.keys() - _setting_names(context.find_root().command):
        raise click.BadParameter(f"{path} has unknown settings: {', '.join(sorted(unknown))}")
    repeatable = {parameter.name for parameter in context.command.params if parameter.multiple}
    values |= {k: [v] for k, v in values.items() if k in repeatable and not isinstance(v, list)}
    context.default_map = values


def _setting_names(command: click.Command) -> set[str | None]:
    children = command.commands.values() if isinstance(command, click.Group) else ()
    own = {parameter.name for parameter in command.params if parameter.envvar}
    return own.union(*map(_setting_names, children))


settings_file = setting(
    "--config",
    type=FILE,
    is_eager=True,
    expose_value=False,
    callback=read_file,
    help="A TOML file of settings, named as the flags are.",
)
