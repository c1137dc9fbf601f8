"""Similar news (Hou et al., section 5.3): related articles join the topic model and positives."""

from dataclasses import replace

import numpy as np

from models.interface import ArticleText
from models.topics.assignment import news_phase


def enrich(article: ArticleText) -> ArticleText:
    """Append each related sentence to a divided article, under its likeliest topic."""
    counts = news_phase(article, max(article.topics) + 1)[len(article.sentences) :]
    worded = np.flatnonzero(counts.any(axis=1)).tolist()
    return replace(
        article,
        sentences=[*article.sentences, *(article.related[index] for index in worded)],
        topics=[*article.topics, *counts[worded].argmax(axis=1).tolist()],
        paragraphs=(),
        related=(),
    )
