"""Requests and answers as files, in the JSON Lines of OpenAI's Batch API."""

import logging
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

import msgspec

from producers.files.source import read_lines
from worker.results import to_json
from worker.review import answers
from worker.review.answers import Completion
from worker.review.ledger import DAY
from worker.review.prompts import Article
from worker.review.reviewer import Reviewer

log = logging.getLogger(__name__)

_UNTIL_ANSWERED = 2 * DAY  # A provider may take one day.


class _Response(msgspec.Struct):
    body: msgspec.Raw = msgspec.Raw(b"null")
    status_code: int = 200


class _Line(msgspec.Struct):
    custom_id: str
    response: _Response | None = None


def write_requests(reviewer: Reviewer, model: str, file: BinaryIO, article: Article) -> None:
    """A request's name says nothing of our ids, so only the ledger can match its answer."""
    for request in reviewer.requests(article):
        body = request.body(model)
        name = sha256(to_json([request.numbering, body])).hexdigest()[:24]
        reviewer.ledger.reserve(request, name)
        line = {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}
        file.write(to_json(line) + b"\n")
        file.flush()
        reviewer.hold(request.numbering, _UNTIL_ANSWERED)
        reviewer.count("requests")
        reviewer.count("comments", len(request.numbering.comments))


def read_answers(reviewer: Reviewer, path: Path) -> None:
    """A comment that has no usable answer is left for the next file of requests."""
    for number, data in read_lines(path):
        if problem := _post(reviewer, data):
            log.warning("%s, line %d: %s", path, number, problem)
            reviewer.count("rejected")


def _post(reviewer: Reviewer, data: bytes) -> str | None:
    """Return what is wrong with the line, if anything is."""
    try:
        line = msgspec.json.decode(data, type=_Line)
        response = line.response if line.response and line.response.status_code == 200 else None
        completion = msgspec.json.decode(response.body, type=Completion) if response else None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return f"it is not an answer of the Batch API ({error})"
    if (found := reviewer.ledger.find(line.custom_id)) is None:
        return "the --state-file has no request with its `custom_id`"
    reservation, asked = found
    reviewer.hold(asked, 0)
    if completion is None:
        return "the request failed, so its comments will be asked about again"
    reviewer.ledger.settle(reservation, completion.tokens)
    reviewer.post(asked, corrections := answers.corrections(completion, asked))
    reviewer.count("unanswered", len(asked.comments or asked.topics) - len(corrections))
    return None
