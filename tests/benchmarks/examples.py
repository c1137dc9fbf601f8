"""How pins improve with the number of examples. It prints a table, and draws the manual's plot.

    tests/benchmarks/accuracy DATA examples [PLOT.svg]

Each figure is the mean over the languages of `news` and five draws, as `evaluate --leave-one-out
--examples N --seed S` gives them. The weights of each fold are trained only once here.
"""

from itertools import product
from pathlib import Path

import numpy as np
from rich.progress import Progress

from models.judgements import comment_figures
from models.methods import load_method
from worker.evaluation.comparison import Comparison
from worker.evaluation.corrections import Editor
from worker.evaluation.folders import read_folders
from worker.evaluation.trials import Trial

SIZES, SEEDS = (0, 3, 10, 20, 30), range(5)
FIGURES = ("pin right", "pin found", "passage@1")


def measure(comparison, size, mistakes, without=()):
    rows = []
    for seed in SEEDS if size else [0]:
        trial = Trial(load_method(), editor=Editor(size, mistakes, seed))
        for column in comparison.score("", trial, leave_out=True, without=without):
            figures = comment_figures([v for each in column.articles for v in each.verdicts])
            rows.append([100 * figures[name] for name in FIGURES])
    return np.mean(rows, axis=0)


def plot(means):
    def x(size):
        return 50 + 14 * size

    def y(percent):
        return round(260 - 4 * (percent - 25), 1)

    parts = []
    for percent in range(30, 90, 10):
        parts.append(f'<path d="M50 {y(percent)}H470" stroke="#ddd"/>')
        parts.append(f'<text x="42" y="{y(percent) + 4}" text-anchor="end">{percent}%</text>')
    parts += [f'<text x="{x(size)}" y="278" text-anchor="middle">{size}</text>' for size in SIZES]
    for (n, colour), mistakes in product(enumerate(("#1b5e9e", "#b4480f")), (False, True)):
        points = " ".join(f"{x(size)},{y(means[size, mistakes][n])}" for size in SIZES)
        dashes = ' stroke-dasharray="5 4"' * mistakes
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"{dashes}/>'
        )
        if not mistakes:
            height = y(means[SIZES[-1], False][n]) + 4
            parts.append(f'<text x="478" y="{height}" fill="{colour}">{FIGURES[n]}</text>')
    caption = "Comments looked at in each article. Dashed: only the mistakes are corrected."
    return "\n".join([
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 550 310" font-family="sans-serif" '
        'font-size="13"><rect width="550" height="310" fill="white"/>',
        *parts, f'<text x="270" y="300" text-anchor="middle">{caption}</text></svg>\n',
    ])  # fmt: skip


def main(folders, image=None):
    articles = read_folders(folders)
    scored = [each for each in articles if each.folder == Path("news")]
    comparison = Comparison(articles, Progress(disable=True), scored)
    print("examples", "mistakes", *FIGURES, sep="\t")
    means = {}
    for size, mistakes in product(SIZES, (False, True)):
        means[size, mistakes] = measure(comparison, size, mistakes)
        print(size, mistakes, *means[size, mistakes].round(1), sep="\t", flush=True)
    if image:
        Path(image).write_text(plot(means))
    for part, without in load_method().inputs.parts.items():
        if part.startswith("examples"):
            figures = measure(comparison, SIZES[-1], False, without).round(1)
            print(f"{SIZES[-1]}, without {part}", *figures, sep="\t", flush=True)
