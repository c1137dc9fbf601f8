"""The application: it finds a request's route, applies its guard, and formats any error."""

from operator import call

from aiohttp.web import Response
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from producers.errors import FatalError
from producers.parsing.mapping import InputFormat
from worker.archive.archive import ArchiveReader
from worker.archive.findings_cache import FindingsCache, Run
from worker.archive.urgency import refuse_if_urgent
from worker.server.access import Endpoint
from worker.server.api import Api
from worker.server.embed import Embed
from worker.server.pages import Feed, LivePages
from worker.server.request import Request
from worker.server.responses import Handler, json_response
from worker.server.routes import Route, Routes, no_store
from worker.server.writes import Backend, Writes


class Application:
    def __init__(
        self,
        archive: ArchiveReader,
        feed: Feed,
        backend: Backend,
        input_format: InputFormat,
        endpoint: Endpoint,
        metrics: Handler | None = None,
        run: Run = call,
    ) -> None:
        findings = FindingsCache(archive, run)
        self._feed, self._backend = feed, backend
        self.pages = LivePages(archive, feed, findings, editable=bool(endpoint.token))
        self.routes = Routes(
            endpoint,
            self.pages,
            Api(archive, findings),
            Embed(archive, endpoint.origins, private=endpoint.private),
            Writes(backend, input_format, endpoint.write_rate),
            self._readiness,
            metrics,
        )

    def __call__(self, request: Request) -> Response:
        route = self.routes.find(request)
        if not route.is_quick:
            refuse_if_urgent()
        try:
            route.guard(request)
        except HTTPException as error:
            no_store(request, response := self._error(error))
        else:
            route.add_headers(request, response := self._answer(route, request))
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    def _answer(self, route: Route, request: Request) -> Response:
        try:
            if route.needs_results and not self._feed.caught_up:
                raise ServiceUnavailable("catching up with the results", retry_after=2)
            return route.answer(request)
        except FatalError as error:
            return self._error(ServiceUnavailable(str(error), retry_after=5))
        except HTTPException as error:
            return self._error(error, as_page=route.is_page)

    def _readiness(self, request: Request) -> Response:
        # A data folder stays ready after a failed write, since only another can show it recovered.
        if not (self._feed.connected or self._backend.is_immediate):
            raise ServiceUnavailable("no new results can be read from Kafka", retry_after=5)
        return Response(text="ok\n")

    def _error(self, error: HTTPException, *, as_page: bool = False) -> Response:
        if as_page:
            response = self.pages.notice("starting" if error.code in (429, 503) else "not_found")
        else:
            response = json_response({"error": error.description})
        response.set_status(error.code or 500)
        response.headers.extend([each for each in error.get_headers() if each[0] != "Content-Type"])
        return response
