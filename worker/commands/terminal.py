"""For the terminal: articles with the comments pinned to each sentence, and a brief."""

from collections.abc import Sequence
from textwrap import fill

from msgspec.structs import replace
from rich.console import Console
from rich.table import Table
from rich.text import Text

from worker.archive.brief.records import Brief
from worker.archive.brief.writing import write_brief
from worker.results import AlignmentRecord, Sentence, TopicsRecord


def print_articles(articles: Sequence[TopicsRecord], results: Sequence[AlignmentRecord]) -> None:
    console = Console()
    for article in articles:
        own = [result for result in results if result.article_id == article.article_id]
        console.print()
        console.rule(Text(article.title, "bold"))
        pinned = [result for result in own if result.scope == "passage"]
        for topic in article.topics:
            console.print(Text(f"\nTopic {topic.id}: {topic.label}", "bold cyan"))
            console.print(_section([s for s in article.sentences if s.topic == topic.id], pinned))
        story = sum(result.scope == "story" for result in own)
        neither = len(own) - len(pinned) - story
        console.print(Text(f"\nAbout the story: {story}. About neither: {neither}.", "bold cyan"))


def print_brief(brief: Brief) -> None:
    """Only the start of its main lists, so that it fits on a screen."""
    console = Console()
    starts = [
        replace(a, points=a.points[:1], questions=a.questions[:1], passages=[], experiences=[])
        for a in brief.articles
    ]
    console.print()
    for line in write_brief(replace(brief, articles=starts), "text").splitlines():
        indent = " " * (len(line) - len(line.lstrip(" -")))
        console.print(Text(fill(line, console.width, subsequent_indent=indent)))


def _section(sentences: Sequence[Sentence], pinned: Sequence[AlignmentRecord]) -> Table:
    """Each sentence, followed by the comments pinned to it with their `passage_confidence`."""
    rows = []
    for sentence in sentences:
        rows.append((Text(f"[{sentence.index + 1}]"), Text(sentence.text)))
        rows += [
            (Text(f"{result.passage_confidence:.0%}", "green"), _quoted(result))
            for result in pinned
            if result.sentences[0].id == sentence.id
        ]
    return _rows(rows)


def _quoted(result: AlignmentRecord) -> Text:
    return Text(f"“{result.text}”", "green")


def _rows(rows: Sequence[tuple[Text, Text]]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", min_width=7, no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table
