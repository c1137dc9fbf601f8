"""Every Prometheus metric. No label grows with the number of articles."""

from prometheus_client import Counter, Gauge, Histogram

records = Counter(
    "newsalign_records",
    "Committed outcomes of records: a result's status, a removal, a dead letter or a no-op.",
    ["outcome"],
)
scopes = Counter("newsalign_scopes", "Committed results of aligned comments, by scope.", ["scope"])
passage_confidence = Histogram(
    "newsalign_passage_confidence",
    "The `passage_confidence` of those results.",
    buckets=[tenths / 10 for tenths in range(1, 10)],
)
dead_letters = Counter("newsalign_dead_letters", "Records that could not be used.", ["reason"])
lag = Gauge(
    "newsalign_lag_records",
    "Offsets that this worker has yet to read in a partition that it owns.",
    ["topic", "partition"],
)
latency = Histogram(
    "newsalign_latency_seconds",
    "From a comment's timestamp in its input topic to the commit of its result.",
    buckets=(0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600),
)
stage = Counter("newsalign_stage_seconds", "Time spent in each stage of the loop.", ["stage"])
transactions = Counter(
    "newsalign_transactions", "Kafka transactions by how they ended.", ["result"]
)
fits = Counter("newsalign_fits", "Models fitted, at an article's arrival or edit and at refits.")
cache_requests = Counter(
    "newsalign_model_cache_requests",
    "Requests for a model: a hit finds it in memory, a miss loads it from disk.",
    ["result"],
)
cache_bytes = Gauge("newsalign_model_cache_bytes", "Estimated memory held by cached models.")
waiting = Gauge("newsalign_waiting_comments", "Comments whose article has not arrived.")
blocked = Gauge(
    "newsalign_readers_blocked_seconds",
    "The longest that one open transaction has been holding up a partition's committed records.",
    ["topic"],
)
ready = Gauge("newsalign_ready", "1 if the worker is in the group and restored, and work can move.")
last_turn = Gauge("newsalign_last_turn_timestamp_seconds", "When the loop last came round.")

OUTCOMES = (
    "aligned", "off_topic", "empty", "article_missing", "removed", "article", "article_removed",
    "dead_letter", "duplicate", "stale", "ignored", "marked", "unpublished", "tombstone",
    "text_unchanged", "past_the_end", "withheld", "relearnt",
)  # fmt: skip
REASONS = (
    "invalid_json", "missing_field", "invalid_field", "empty_article", "too_large", "tombstone",
    "article_changed", "model_error", "stray_record", "internal_error", "parse_error",
    "invalid_avro",
)  # fmt: skip
STAGES = ("poll", "restore", "route", "process", "commit")

# A series that starts at zero shows its first increase to rate() and to alerts.
for _counter, _values in (
    (records, OUTCOMES),
    (scopes, ("passage", "story")),
    (dead_letters, REASONS),
    (stage, STAGES),
    (transactions, ("committed", "aborted")),
    (cache_requests, ("hit", "miss")),
):
    for _value in _values:
        _counter.labels(_value)
