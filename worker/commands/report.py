"""`newsalign report`"""

import sys
from pathlib import Path

import click

from worker.commands.options.settings import FILE, setting, settings_file

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("alignments", type=FILE)
@click.argument("topics", type=FILE)
@setting(
    "--output",
    type=FOLDER,
    default="newsalign-report",
    help="The folder for the pages. An earlier report there is replaced.",
)
@settings_file
def report(alignments: Path, topics: Path, output: Path) -> None:
    """Write the read-along page as static files, from the two outputs of `align`."""
    from contextlib import closing

    from worker.archive.archive import Archive
    from worker.archive.discussion import count_orphans, totals
    from worker.archive.result_files import load_results
    from worker.commands.progress import progress_bars
    from worker.page.report import earlier_pages, write_report

    earlier_pages(output)  # refuse a wrong folder before the long part
    with closing(Archive(links=False)) as archive, progress_bars() as progress:
        rejected = load_results(archive, alignments, topics, progress)
        index = write_report(archive, output)
        with archive.reading() as db:
            (articles, comments), orphans = totals(db), count_orphans(db)
    click.echo(
        f"articles: {articles:,}, comments: {comments:,}, "
        f"left out for want of an article: {orphans:,}, rejected: {rejected:,}",
        err=True,
    )
    click.echo(index.resolve().as_uri())
    sys.exit(1 if rejected else 0)
