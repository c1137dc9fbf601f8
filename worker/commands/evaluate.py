"""`newsalign evaluate`"""

from functools import partial
from pathlib import Path

import click

from models.interface import Options, UserThresholds
from models.methods import DEFAULT_METHOD
from worker.commands.options import model as model_options
from worker.commands.options.settings import FILE, setting, settings_file

TABLES = ("all", "hou-4", "hou-5", "hou-6", "hou-7", "hou-8", "hou-topics", "sil-1", "sil-2")
WORDNET = Path("/usr/share/wordnet")


@click.command()
@click.argument("folders", nargs=-1, required=True, type=model_options.FOLDER)
@setting(
    "--method",
    type=model_options.METHOD,
    multiple=True,
    default=[DEFAULT_METHOD],
    help="A method to score; may be repeated.",
)
@model_options.threshold_options
@model_options.method_options
@model_options.hindsight
@setting(
    "--leave-one-out",
    is_flag=True,
    help="Score each article with weights trained afresh on the others, in all the folders.",
)
@setting("--ablation", is_flag=True, help="Leave one out, and also without each group of features.")
@setting(
    "--examples",
    type=click.IntRange(0),
    default=0,
    help="Give this many judged comments of each article as corrections, and score the others.",
)
@setting("--mistakes", is_flag=True, help="Of those comments, correct only the misplaced ones.")
@setting("--seed", type=int, default=0, help="Chooses which comments those are.")
@setting(
    "--precision",
    type=click.FloatRange(0, 1),
    help="Name the --min-confidence that reaches this precision, such as 0.8.",
)
@setting(
    "--pin-precision",
    type=click.FloatRange(0, 1),
    help="Name the --min-passage-confidence at which this share of pins is right, such as 0.8.",
)
@setting(
    "--papers",
    type=click.Choice(TABLES),
    multiple=True,
    help="Print a table of Hou et al. or Sil et al., made on these folders; may be repeated.",
)
@setting("--concepts", type=FILE, help="ESA's corpus, as JSON Lines. Default: WordNet's glosses.")
@setting("--wordnet", type=model_options.FOLDER, help=f"WordNet 3's files. Default: {WORDNET}.")
@setting("--paragraphs", is_flag=True, help="Align to paragraphs, not sentences.")
@setting("--related", is_flag=True, help="Read each article's `related` texts.")
@setting("--json", is_flag=True, help="Print the figures as JSON.")
@settings_file
def evaluate(
    folders: tuple[Path, ...],
    method: tuple[str, ...],
    thresholds: UserThresholds,
    options: Options,
    hindsight: bool,
    leave_one_out: bool,
    ablation: bool,
    examples: int,
    mistakes: bool,
    seed: int,
    precision: float | None,
    pin_precision: float | None,
    papers: tuple[str, ...],
    concepts: Path | None,
    wordnet: Path | None,
    paragraphs: bool,
    related: bool,
    json: bool,
) -> None:
    """Score methods on labelled folders.

    A folder has articles.jsonl and comments.jsonl, with any of judgements.jsonl, outlines.jsonl
    and links.jsonl.
    """
    import orjson

    from worker.commands.progress import progress_bars
    from worker.evaluation.comparison import Comparison
    from worker.evaluation.corrections import Editor
    from worker.evaluation.folders import read_folders
    from worker.evaluation.runs import make_trials
    from worker.evaluation.summary import as_text, summarise

    if papers and (ablation or precision is not None or pin_precision is not None):
        raise click.UsageError("--papers takes no --ablation, --precision or --pin-precision.")
    if examples and (papers or hindsight or precision is not None):
        raise click.UsageError("--examples takes no --papers, --hindsight or --precision.")
    if mistakes and not examples:
        raise click.UsageError("--mistakes needs --examples.")
    editor = Editor(examples, mistakes, seed)
    leave_out = leave_one_out or ablation
    trials = make_trials(
        method, options, thresholds, hindsight=hindsight, leave_out=leave_out, editor=editor
    )

    articles = read_folders(folders, related=related)
    if examples and not editor.draw(articles):
        raise click.UsageError(f"No article has more than {examples} judged comments to score.")
    if pin_precision is not None and not any(labelled.judgements for labelled in articles):
        raise click.UsageError("--pin-precision needs a folder with judgements.jsonl.")
    if (papers or precision is not None) and not any(labelled.links for labelled in articles):
        raise click.UsageError("--papers and --precision need a folder with links.jsonl.")
    if paragraphs:
        articles = [labelled.by_paragraph() for labelled in articles]
        if all(len(labelled.article.sentences) == 1 for labelled in articles):
            raise click.UsageError("No article has paragraphs: give its `text`, with blank lines.")

    with progress_bars() as progress:
        comparison = Comparison(articles, progress)
        score = partial(comparison.score_all, trials, leave_out=leave_out)
        if papers:
            from worker.evaluation.papers import find_sources, make_tables
            from worker.evaluation.study_runner import StudyRunner

            sources = find_sources(wordnet or WORDNET, concepts, required=wordnet is not None)
            made = make_tables(papers, StudyRunner(articles, sources, progress, score))
            records = [{"table": name} | table._asdict() for name, table in made.items()]
            texts = [table.as_text() for table in made.values()]
        else:
            ablated = comparison.ablate(trials) if ablation else []
            whole, parts = (
                [summarise(c, precision, pin_precision) for c in cs] for cs in (score(), ablated)
            )
            records, texts = whole + parts, list(as_text(whole, parts))
    click.echo(orjson.dumps(records) if json else "\n".join(texts), nl=json)
