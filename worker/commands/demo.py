"""`newsalign demo`"""

import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from models.interface import SetupError
from models.methods import DEFAULT_METHOD
from worker.commands.options.model import demo_model_options
from worker.commands.options.settings import setting, settings_file
from worker.commands.report import FOLDER

if TYPE_CHECKING:
    from producers.files.inputs import Inputs
    from worker.engine.model_cache import ModelCache


@click.command()
@setting("--output", type=FOLDER, help="The folder for the page. Default: a new temporary one.")
@click.option("--serve", is_flag=True, help="Serve a made-up newspaper that takes your comments.")
@setting("--port", type=click.IntRange(0, 65535), default=8080, help="For --serve. 0 is any.")
@demo_model_options
@settings_file
def demo(
    output: Path | None, serve: bool, port: int, load_models: Callable[..., "ModelCache"]
) -> None:
    """Align a small made-up sample, show it, and write its read-along page."""
    from producers import sample
    from producers.files.inputs import open_inputs
    from producers.parsing.mapping import InputFormat

    if serve and output:
        raise click.UsageError("--serve writes no page, so it cannot be given with --output.")
    models = _choose_models(load_models)
    click.echo("Aligning a made-up sample. The first run also compiles the models.", err=True)
    with open_inputs(sample.ARTICLES, sample.COMMENTS, InputFormat()) as inputs:
        if serve:
            _serve_newspaper(inputs, models, port)
        else:
            _write_page(inputs, models, output)


def _choose_models(load_models: Callable[..., "ModelCache"]) -> "ModelCache":
    context = click.get_current_context()
    if context.get_parameter_source("method") is not ParameterSource.DEFAULT:
        return load_models()
    if not context.params["weights"]:  # with no --method, weights are the default method's
        try:
            return load_models()
        except SetupError as error:
            click.echo(f"The demo goes on with the default method, because {error}", err=True)
    return load_models(method=DEFAULT_METHOD)


def _write_page(inputs: "Inputs", models: "ModelCache", output: Path | None) -> None:
    from worker.archive.archive import Archive
    from worker.archive.brief.making import make_brief
    from worker.archive.span import ALWAYS
    from worker.commands.terminal import print_articles, print_brief
    from worker.engine.offline import align_live
    from worker.engine.outputs import ArticleOutput, CommentOutput
    from worker.page.report import write_report

    outputs = list(align_live(inputs.articles.events(), inputs.comments.events(), models))
    topics = [each.record for each in outputs if isinstance(each, ArticleOutput) and each.record]
    results = [each.record for each in outputs if isinstance(each, CommentOutput) and each.record]
    print_articles(topics, results)

    with closing(Archive()) as archive:
        archive.apply([*topics, *results])
        if brief := make_brief(archive, topics[0].article_id, ALWAYS, 1):
            print_brief(brief)
        index = write_report(archive, output or Path(tempfile.mkdtemp(prefix="newsalign-demo-")))
    click.echo(f"\nFor the whole brief and every comment, open {index.resolve().as_uri()}")


def _serve_newspaper(inputs: "Inputs", models: "ModelCache", port: int) -> None:
    from producers.parsing.mapping import InputFormat
    from worker.commands.serving import serve_folder
    from worker.engine.outputs import ArticleOutput
    from worker.folder.data_folder import DataFolder
    from worker.server.access import Endpoint
    from worker.server.newspaper import PATH, Newspaper

    token = secrets.token_hex(16)

    def announce(server: str) -> None:
        newspaper = f"{server.rstrip('/')}{PATH}/"
        click.echo(f"\nThe newspaper is at {newspaper}")
        click.echo(f"To correct a comment in the editor's view, use the token {token}")
        click.echo("Press Ctrl-C to stop. Nothing is kept.")
        if sys.stdout.isatty():
            click.launch(newspaper)

    with tempfile.TemporaryDirectory(prefix="newsalign-demo-") as name:
        with closing(DataFolder(Path(name), models)) as folder:
            outputs = list(folder.load(chain(inputs.articles.events(), inputs.comments.events())))
        articles = [o.record for o in outputs if isinstance(o, ArticleOutput) and o.record]
        articles.sort(key=lambda article: article.article_id)  # They are ready in any order.
        serve_folder(
            Path(name),
            lambda: models,
            InputFormat(),
            Endpoint(port=port, token=token),
            wrap=lambda server: Newspaper(server, token, articles),
            started=announce,
        )
