"""Options that say how the users' records are to be understood."""

import io
import re
import tomllib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from producers import limits
from producers.parsing.presets import PRESETS, Paths
from worker.commands.options.settings import FILE, bundle, setting

if TYPE_CHECKING:
    from producers.parsing.mapping import InputFormat

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
corrections_option = click.option(
    "--corrections",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Corrections to apply after the comments, in JSON Lines or CSV.",
)
_ADDRESS = r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[!-~]*)?"


def _paths(context: click.Context, parameter: click.Parameter, value: Any) -> Paths:
    """Read paths from a table in the settings file, or from an inline table without its braces."""
    if value is None:
        return {}
    from producers.parsing.field_paths import ARTICLE_FIELDS, COMMENT_FIELDS, FieldPath

    fields = ARTICLE_FIELDS if parameter.name == "article_fields" else COMMENT_FIELDS
    try:
        table = value if isinstance(value, dict) else tomllib.loads(f"t = {{{value}}}")["t"]
    except tomllib.TOMLDecodeError:
        raise click.BadParameter('write it as TOML: id = "commentID", text = "body"') from None
    paths = {name.replace("-", "_"): path for name, path in table.items()}
    for name, path in paths.items():
        if name not in fields:
            raise click.BadParameter(f"{name} is not one of the fields: {', '.join(fields)}")
        if not isinstance(path, str):
            raise click.BadParameter(f"the path of {name} must be in quotes")
        try:
            FieldPath(name, path)
        except ValueError as error:
            raise click.BadParameter(f"the path of {name} is not JMESPath. {error}") from None
    return paths


def _encoding(context: click.Context, parameter: click.Parameter, name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise click.BadParameter(f"{name} is not an encoding, as cp1252 and gb18030 are") from None
    return name


def _address(context: click.Context, parameter: click.Parameter, url: str | None) -> str | None:
    if url and not re.fullmatch(_ADDRESS, url):
        raise click.BadParameter("write it as https://example.com, with no name or password in it")
    return url


def _names(context: click.Context, parameter: click.Parameter, value: Any) -> tuple[str, ...]:
    """Read names from a list in the settings file, or from a string with commas between them."""
    given = value if isinstance(value, list) else str(value or "").split(",")
    names = tuple(dict.fromkeys(filter(None, (str(name).strip() for name in given))))
    if len(names) > limits.KEPT_FIELDS:
        raise click.BadParameter(f"name {limits.KEPT_FIELDS} fields at most")
    return names


_fields = partial(setting, type=click.UNPROCESSED, metavar="TABLE", callback=_paths)
_MAPPING = (
    setting(
        "--preset",
        type=click.Choice(list(PRESETS)),
        default="none",
        help="The system that the records come from.",
    ),
    setting(
        "--articles-preset",
        type=click.Choice(list(PRESETS)),
        help="The system that the articles come from, if it is another.",
    ),
    _fields(
        "--article-fields",
        help="""JMESPath to each field of an article: 'id = "slug", text = "body.html"'.""",
    ),
    _fields("--comment-fields", help="The same for a comment."),
    setting("--join-by-url", is_flag=True, help="Make each article's normalised URL its id."),
    setting(
        "--site",
        metavar="URL",
        callback=_address,
        help="The site of addresses that are only a path, such as https://example.com.",
    ),
    setting(
        "--keep-fields",
        type=click.UNPROCESSED,
        metavar="NAMES",
        callback=_names,
        help="Fields of a comment to carry into its result's `extra`: link,author.name",
    ),
    setting(
        "--related",
        is_flag=True,
        help="Read each article's `related` texts, from which --method paper learns.",
    ),
)

# NEWSALIGN_DATA names the tests' public data, which must not be taken for a data folder.
data_option = partial(
    click.option,
    "--data",
    envvar="NEWSALIGN_DATA_FOLDER",
    show_envvar=True,
    type=click.Path(file_okay=False, path_type=Path),
)
encoding_option = setting(
    "--encoding",
    default="utf-8",
    callback=_encoding,
    help="Of CSV and TSV files that have no byte-order mark, such as cp1252.",
)


def _input_format(
    schema_registry_url: str | None = None,
    schema_registry_username: str | None = None,
    schema_registry_password_file: Path | None = None,
    **settings: Any,
) -> "InputFormat":
    from producers.parsing.mapping import InputFormat
    from producers.parsing.registry import SchemaRegistry

    if not schema_registry_url:
        return InputFormat(**settings)
    from worker.kafka.client.security import secret

    password = secret("NEWSALIGN_SCHEMA_REGISTRY_PASSWORD", schema_registry_password_file)
    login = (schema_registry_username, password) if schema_registry_username and password else None
    if not login and (schema_registry_username or password):
        raise click.UsageError(
            "The registry's login needs --schema-registry-username, and "
            "NEWSALIGN_SCHEMA_REGISTRY_PASSWORD or --schema-registry-password-file."
        )
    return InputFormat(**settings, registry=SchemaRegistry(schema_registry_url, login))


_KEYS_ARE_IDS = setting(
    "--keys-are-ids",
    is_flag=True,
    help="The input topics are keyed by article and comment id, so a tombstone is a deletion.",
)
_OF_TOPICS = (
    _KEYS_ARE_IDS,
    setting(
        "--schema-registry-url",
        metavar="URL",
        callback=_address,
        help="The Schema Registry of records in Avro.",
    ),
    setting("--schema-registry-username", help="For the registry's basic authentication."),
    setting(
        "--schema-registry-password-file",
        type=FILE,
        help="Holds its password. Or set NEWSALIGN_SCHEMA_REGISTRY_PASSWORD.",
    ),
)
mapping_options = bundle("input_format", *_MAPPING)(_input_format)  # for files alone
posting_options = bundle("input_format", *_MAPPING, _KEYS_ARE_IDS)(_input_format)
input_options = bundle("input_format", *_MAPPING, *_OF_TOPICS)(_input_format)
