"""A server that has OpenAI's chat completions. Every attempt is counted against the budget."""

import logging
import re
from time import sleep

import httpx2

from producers.connectors.service import PATIENCE, Service, ServiceError, retry_after
from worker.review import metrics
from worker.review.answers import Completion
from worker.review.ledger import Ledger
from worker.review.prompts import Json, Request

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 30  # seconds
_BAD_REQUEST = {400, 413, 422}
# Servers share no code for these causes, so they are known by their words.
_ABOUT_THE_TEXT = re.compile(r"context|too (long|large)|content.(filter|policy)", re.IGNORECASE)
_OPTIONAL = {
    "max_tokens": "max_completion_tokens",
    "temperature": "temperature",
    "response_format": "response_format|schema",
}


class TooMuchError(ServiceError):
    """The server did not take or finish the request, though it might a part of it."""


class Chat:
    def __init__(
        self, url: str, model: str, key: str | None, timeout: float, ledger: Ledger
    ) -> None:
        # It must not repeat a request by itself, since each attempt may be charged for.
        self._service = Service(url, key and f"Bearer {key}", timeout=timeout, patience=0)
        self._model, self._ledger = model, ledger
        self._refused: set[str] = set()  # parameters that this server does not have
        self._has_worked = False
        self.tokens = 0

    def close(self) -> None:
        self._service.close()

    def ask(self, request: Request) -> Completion:
        waited = 0.0
        while True:
            reservation = self._ledger.reserve(request)
            try:
                completion = self._service.ask(
                    Completion, "POST", "chat/completions", json=self._body(request)
                )
            except ServiceError as error:
                metrics.requests.labels("failed").inc()
                if _is_free(error):
                    self._ledger.settle(reservation, 0)
                waited += self._recover(error, waited)
                continue
            self._has_worked = True
            self._ledger.settle(reservation, completion.tokens)
            self.tokens += completion.tokens or 0
            metrics.requests.labels("answered").inc()
            metrics.tokens.inc(completion.tokens or 0)
            return completion

    def _body(self, request: Request) -> Json:
        """Some servers ignore the limit's newer name, and some models refuse its older one."""
        body = request.body(self._model) | {"temperature": 0}
        if "max_tokens" not in self._refused:
            body["max_tokens"] = body.pop("max_completion_tokens")
        return {name: value for name, value in body.items() if name not in self._refused}

    def _recover(self, error: ServiceError, waited: float) -> float:
        """Get ready for another attempt and give the seconds that took, or else raise."""
        if isinstance(error.__context__, httpx2.ReadTimeout):
            raise TooMuchError(f"{self._service.name} did not answer within --llm-timeout.")
        if not (error.response and error.status) or error.is_refusal:
            raise error
        # The server's own message is left out, because it may quote the comments.
        message, said = f"{self._service.name} answered {error.status}", error.response.text
        is_bad = error.status in _BAD_REQUEST
        if error.status == 413 or (is_bad and _ABOUT_THE_TEXT.search(said)):
            raise TooMuchError(f"{message}: the text is too long, or is refused.", error.response)
        for name, sign in _OPTIONAL.items():
            if is_bad and name not in self._refused and re.search(sign, said):
                log.info("%s. Going on without `%s`", message, name)
                self._refused.add(name)
                return 0
        if is_bad and self._has_worked:
            raise TooMuchError(f"{message}.", error.response)
        if not (error.status == 429 or error.status >= 500) or waited >= PATIENCE:
            raise ServiceError(f"{message}. Check --llm-url and --llm-model.", error.response)
        pause = retry_after(error.response) or min(max(waited, 1), _LONGEST_PAUSE)
        log.warning("%s. Trying again in %.0f s", message, pause)
        sleep(pause)
        return pause


def _is_free(error: ServiceError) -> bool:
    """Tell whether the model has certainly done no work."""
    if error.status is None:
        return isinstance(error.__context__, httpx2.ConnectError | httpx2.ConnectTimeout)
    return 300 <= error.status < 500 or error.status == 503
