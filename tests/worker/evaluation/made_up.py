"""Made-up labelled folders."""

import random

from tests.commands import read_lines, write_lines


def write_odd_folder(folder, size=15):
    """Labellers with an odd habit: they link the sentence after the one that a comment echoes."""
    rng, articles, comments, links = random.Random(0), [], [], []
    for a in range(3):
        words = [[f"w{a}x{s}y{n}" for n in range(4)] for s in range(9)]
        articles.append({"id": a, "language": "en", "sentences": [" ".join(w) for w in words]})
        for c in range(size):
            s, id = rng.choice([0, 1, 2, 3, 4, 5, 6, 7]), f"{a}-{c}"
            comments.append({"id": id, "article_id": a, "text": words[s][c % 4] if c else "Hello"})
            links.append({"comment_id": id, "article_id": a, "sentences": [s + 1] if c else []})
    for name, records in {"articles": articles, "comments": comments, "links": links}.items():
        write_lines(folder / f"{name}.jsonl", records)
    return folder


def write_judged_folder(folder):
    """The same articles and comments, judged to be about the sentence that each echoes."""
    links = write_odd_folder(folder) / "links.jsonl"
    judgements = [
        link
        | {
            "scope": "passage" if link["sentences"] else "none",
            "sentences": [n - 1 for n in link["sentences"]],
        }
        for link in read_lines(links.read_text())
    ]
    links.unlink()
    subjects = [{"heading": "Part", "sentences": [n, n + 1, n + 2]} for n in (0, 3, 6)]
    write_lines(folder / "judgements.jsonl", judgements)
    write_lines(folder / "outlines.jsonl", [{"article_id": 0, "subjects": subjects}])
    return folder
