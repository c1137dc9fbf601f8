"""The benchmarks that need no broker."""

import filecmp
import os
import subprocess
import sys
from functools import partial
from unittest.mock import patch

import numpy as np

from models.text.tokenizer import tokenizer_for
from models.text.vocabulary import Corpus, choose_words
from models.topics import dctm
from producers.sample import ARTICLES, COMMENTS
from tests.benchmarks.speed import peers
from tests.benchmarks.speed.workloads import cpu_seconds, medians, run


def per_comment(loads):
    """`align` for each English comment, once refits are over, every comment being answered."""
    articles, early, late = loads.steady
    command = [sys.executable, "-m", "tests.benchmarks.speed.late_comments"]
    command += [str(len(early)), *loads.write("steady", articles, early + late)]
    command += ["--min-confidence", "0", "--output", loads.scratch / "out.jsonl"]
    texts = [comment["text"] for comment in late]
    ours, tf_idf, encoder = medians(
        lambda: float(subprocess.check_output(command, stderr=subprocess.DEVNULL)),
        partial(peers.tf_idf, articles, late),
        partial(peers.MiniLM().per_text, texts),
    )
    yield f"{len(late):,} comments of {np.mean(list(map(len, texts))):.0f} characters"
    yield f"newsalign {ours * 1e6:.0f} µs"
    yield f"MiniLM {encoder * 1e6:,.0f} µs: we are {encoder / ours:.0f} times as fast"
    yield f"TF-IDF {tf_idf * 1e6:.0f} µs: we take {ours / tf_idf:.1f} times as long"


def whole_blog(loads):
    """`align` on all of the blog, start-up and every fit included."""
    sentences = [s for article in loads.read("blog", "articles") for s in article["sentences"]]
    comments = [comment["text"] for comment in loads.read("blog", "comments")]
    encoder, costs = peers.MiniLM(), []
    paths = [loads.data / "blog" / f"{name}.jsonl" for name in ("articles", "comments")]

    def align():
        costs.append(run("align", *paths, "--output", loads.scratch / "out.jsonl"))
        return costs[-1].cpu

    ours, theirs = medians(
        align, lambda: sum(encoder.per_text(texts) * len(texts) for texts in (sentences, comments))
    )
    yield f"newsalign {ours:.1f} s, {max(cost.megabytes for cost in costs):.0f} MB"
    yield f"MiniLM {theirs:.0f} s, from a sample: we are {theirs / ours:.1f} times as fast"


def sweep(loads):
    """A Gibbs sweep, for each token, over the English news and its comments."""
    articles = loads.steady[0]
    ids, texts, sweeps = {article["id"] for article in articles}, tokenizer_for("en").texts, 500
    sentences = texts(sentence for article in articles for sentence in article["sentences"])
    comments = texts(c["text"] for c in loads.read("news", "comments") if c["article_id"] in ids)
    vocabulary = choose_words(sentences, comments)
    news = dctm.news_chain(Corpus.known(sentences, vocabulary), np.full(sentences.size, -1), 5, 0)
    readers = dctm.comment_chain(Corpus.known(comments, vocabulary), news.word_counts, 0)
    for phase, chain in {"news": news, "comments": readers}.items():
        topics, tokens = chain.word_counts.shape[1], len(chain.corpus.words)
        ours, theirs = medians(
            partial(cpu_seconds, chain.sweep, sweeps),
            partial(peers.lda_sweeps, chain.corpus, topics, sweeps),
        )
        each = 1e9 / sweeps / tokens
        yield (
            f"{phase}, {tokens:,} tokens and {topics} topics: newsalign {ours * each:.0f} ns, "
            f"tomotopy {theirs * each:.0f} ns: we are {theirs / ours:.1f} times as fast"
        )


def start_up(loads):
    """Wall time of short commands."""
    demo = ["demo", "--method", "default", "--output", loads.scratch / "page"]
    align = ["align", ARTICLES, COMMENTS]
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(loads.scratch / "compiled")):
        first = run(*align).wall
        run(*demo)
        usage, aligned, shown = medians(
            *(lambda c=c: run(*c).wall for c in (["--help"], align, demo))
        )
    yield f"--help {usage:.2f} s, a second demo {shown:.1f} s"
    yield f"align on the sample {aligned:.2f} s, and {first:.1f} s the first time, which compiles"


def growth(loads):
    """CPU time at ten times the input, start-up apart."""
    posts = [post for post in loads.read("blog", "articles") if len(post["sentences"]) >= 10]
    sentences = [sentence for post in posts for sentence in post["sentences"]]

    def long_posts(length):
        cuts = [sentences[n * length :][:length] for n in range(50)]
        articles = [{"id": n, "language": "en", "sentences": cut} for n, cut in enumerate(cuts)]
        texts = [comment["text"] for comment in loads.read("blog", "comments")[:3000]]
        return articles, [{"id": n, "article_id": n % 50, "text": t} for n, t in enumerate(texts)]

    pairs = {
        "comments, 2,000 to 20,000 on 20 articles": [loads.busiest(20, n) for n in (2000, 20_000)],
        "articles, 150 to 1,500": [(posts[::10][:150], []), (posts[:1500], [])],
        "length, 40 to 400 sentences, with 3,000 comments": [long_posts(40), long_posts(400)],
    }
    for name, pair in pairs.items():
        inputs = [loads.write(str(n), *load) for n, load in enumerate([loads.busiest(1, 1), *pair])]
        idle, small, large = medians(*(lambda i=i: run("align", *i).cpu for i in inputs))
        small, large = small - idle, large - idle
        yield f"{name}: {small:.1f} s to {large:.1f} s, {large / small:.1f} times"


def two_jobs(loads):
    """Wall time of `align --jobs` on all of the blog."""
    paths = [loads.data / "blog" / f"{name}.jsonl" for name in ("articles", "comments")]
    outputs = {jobs: loads.scratch / f"{jobs}.jsonl" for jobs in "12"}
    one, two = medians(
        *(lambda j=j: run("align", *paths, "--jobs", j, "--output", outputs[j]).wall for j in "12")
    )
    same = filecmp.cmp(*outputs.values(), shallow=False)
    yield f"one {one:.1f} s, two {two:.1f} s: {one / two:.1f} times as fast. Same bytes: {same}"
