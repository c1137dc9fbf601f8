"""The reviewer's metrics. They are kept apart from a worker's, whose zeros would raise alerts."""

from prometheus_client import CollectorRegistry, Counter

registry = CollectorRegistry()
requests = Counter(
    "newsalign_review_requests", "Requests to the language model.", ["result"], registry=registry
)
tokens = Counter("newsalign_review_tokens", "Tokens that the model reported.", registry=registry)
outcomes = Counter(
    "newsalign_review_outcomes",
    "What came of the comments and labels.",
    ["outcome"],
    registry=registry,
)
