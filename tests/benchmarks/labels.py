"""Runs a command on all the labels that the shipped weights come from.

    tests/benchmarks/accuracy DATA train|evaluate [FLAG ...]
    tests/benchmarks/accuracy DATA examples [PLOT.svg]
    tests/benchmarks/accuracy DATA own-words [neural ENCODER]

DATA holds the folders news, reviews, vietnamese, blog and forum. A model wrote the rest:
./judgements has further judgements of their comments; ./written is a made-up folder, with the
thanks, quarrels and spam that they lack; and ./own-words has comments on their articles that avoid
the passage's words. Only the neural method trains on its training.jsonl, and none on test.jsonl.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.progress import Progress

from models.interface import Options
from models.judgements import comment_figures
from models.methods import load_method
from tests.benchmarks import examples
from worker.cli import main as newsalign
from worker.evaluation.comparison import Comparison
from worker.evaluation.folders import read_folders
from worker.evaluation.trials import Trial

HERE = Path(__file__).parent
REAL_COMMENTS = 100  # of each article come before those in own words


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_folder(folder, **files):
    folder.mkdir()
    for name, records in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    return folder


def further_judgements(data, name, scratch):
    files = {kind: read(data / name / f"{kind}.jsonl") for kind in ("articles", "comments")}
    judgements = read(HERE / "judgements" / f"{name}.jsonl")
    return write_folder(scratch / f"{name}-more", **files, judgements=judgements)


def own_words(data, name, scratch):
    own = read(HERE / "own-words" / f"{name}.jsonl")
    sources = [data / "news", data / "vietnamese", data / "blog", HERE / "written"]
    known = {a["id"]: a for source in sources for a in read(source / "articles.jsonl")}
    real = {comment["article_id"]: [] for comment in own}
    for comment in (c for source in sources for c in read(source / "comments.jsonl")):
        real.get(comment["article_id"], []).append(comment)
    folder = write_folder(
        scratch / f"own-words-{name}",
        articles=[known[id] for id in real],
        comments=[c for thread in real.values() for c in thread[:REAL_COMMENTS]] + own,
        judgements=[comment | {"comment_id": comment["id"]} for comment in own],
    )
    (folder / "made-up").touch()
    return folder


def score_own_words(folders, test, method="default", encoder="english"):
    comparison = Comparison(read_folders(folders), Progress(disable=True), read_folders([test]))
    trial = Trial(load_method(method, Options(encoder=encoder)))
    names = "not refused", "passage@1", "pinned", "pin found"
    print("", *names, sep="\t")
    for column in comparison.score(method, trial, leave_out=True):
        figures = comment_figures([v for each in column.articles for v in each.verdicts])
        print(column.group, *(round(100 * figures[name], 1) for name in names), sep="\t")


def main(data, command, *flags):
    with TemporaryDirectory() as temporary:
        data, scratch = Path(data), Path(temporary)
        folders = [data / name for name in ("news", "reviews", "vietnamese", "blog")]
        folders += [further_judgements(data, n, scratch) for n in ("forum", "news", "vietnamese")]
        folders.append(HERE / "written")
        if "neural" in flags:
            folders.append(own_words(data, "training", scratch))
        if command == "examples":
            examples.main(folders, *flags)
        elif command == "own-words":
            score_own_words(folders, own_words(data, "test", scratch), *flags)
        else:
            newsalign([command, *map(str, folders), *flags])


if __name__ == "__main__":
    main(*sys.argv[1:])
