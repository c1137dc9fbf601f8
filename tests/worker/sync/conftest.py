import io
import threading
from contextlib import closing, suppress

import pytest

from producers.parsing.mapping import InputFormat
from tests.commands import newsalign
from tests.mock_server import mock_server
from tests.worker.kafka.local import wait_for
from tests.worker.scene import Scene
from tests.worker.served import TOKEN
from tests.worker.server.filled_site import application
from worker.client import Client
from worker.folder.backend import FolderBackend, Status
from worker.folder.data_folder import DataFolder
from worker.folder.writer import FolderWriter


class StoppableWriter(FolderWriter):
    is_over = False

    def _take(self, seconds):
        if self.is_over:
            raise KeyboardInterrupt
        return super()._take(min(seconds, 0.02))


class Server:
    """`serve --data` in this process. It answers with `failure` instead while that is set."""

    def __init__(self, folder):
        self.folder, self.writer, self.failure, self.posted = folder, None, None, []

    def run(self):
        folder = DataFolder(self.folder / "data", Scene().models)
        with suppress(KeyboardInterrupt), closing(folder):
            writer = StoppableWriter(folder, status := Status())
            archive, backend = folder.database.archive, FolderBackend(folder.file, writer.submit)
            fields = InputFormat(keep_fields=("author_name", "link"))
            self._application = application(archive, status, backend, fields, token=TOKEN)
            self.writer = writer
            writer.run()

    def answer(self, request):
        if self.failure:
            return self.failure(request)
        if request.method == "POST":
            self.posted += request.get_json()
            request.environ["wsgi.input"] = io.BytesIO(request.get_data())
        return self._application

    def sync(self, *arguments, source_token=""):
        self.posted.clear()
        variables = {"NEWSALIGN_TOKEN": TOKEN, "NEWSALIGN_SOURCE_TOKEN": source_token}
        flags = "--server", self.url, "--state-file", self.folder / "state"
        return newsalign("sync", *arguments, *flags, env=variables)

    def _published(self):
        latest = {(r.get("comment_id"), r["article_id"]): r for r in self.client.changes()}
        return [record for record in latest.values() if record.get("status") != "removed"]

    def articles(self):
        """The sentences of each, by its id."""
        articles = (record for record in self._published() if "comment_id" not in record)
        return {r["article_id"]: [each["text"] for each in r["sentences"]] for r in articles}

    def comments(self):
        """The author and the text of each, by its id."""
        comments = (record for record in self._published() if "comment_id" in record)
        return {
            r["comment_id"]: (r.get("extra", {}).get("author_name"), r["text"]) for r in comments
        }

    def on_disk(self):
        return b"".join(path.read_bytes() for path in (self.folder / "data").iterdir())


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)  # Each client would read all of it.
    server = Server(tmp_path)
    (thread := threading.Thread(target=server.run)).start()
    wait_for(lambda: server.writer, "the data folder")
    with (
        mock_server(server.answer) as server.url,
        closing(Client(server.url, TOKEN)) as server.client,
    ):
        yield server
    server.writer.is_over = True
    thread.join()
