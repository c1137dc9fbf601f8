"""An HTTP server in this process, which answers with a function of the request."""

import json
import threading
from contextlib import contextmanager

from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


def answer(body, status=200, **headers):
    return Response(json.dumps(body), status, headers, mimetype="application/json")


@contextmanager
def mock_server(handler):
    """Gives the server's address."""
    server = make_server("127.0.0.1", 0, Request.application(handler), request_handler=_Quiet)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()
