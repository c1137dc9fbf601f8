from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from producers.parsing.mapping import InputFormat
from tests.commands import newsalign
from tests.worker.review.mock_model import SAID, MockModel, listening
from tests.worker.scene import TEXT, Scene
from tests.worker.served import TOKEN
from tests.worker.server.filled_site import WsgiApplication
from worker.client import Client
from worker.folder.changes import read_changes
from worker.folder.data_folder import DataFolder
from worker.folder.writer import _as_answer
from worker.server.access import Endpoint


class Backend:
    """A data folder that, unlike the server's own writer, can be stopped."""

    is_immediate = caught_up = connected = True
    behind = False

    def __init__(self, path):
        self._thread = ThreadPoolExecutor(1)
        self.folder = self._thread.submit(DataFolder, path, Scene().models).result()

    def write(self, records):
        written = self._thread.submit(self.folder.write, [r.parsed for r in records], 60).result()
        return [_as_answer(receipt.outcome) for receipt in written.receipts]

    def changes(self, cursor):
        return read_changes(self.folder.file, cursor)

    def close(self):
        self._thread.submit(self.folder.close).result()
        self._thread.shutdown()


class Site:
    def __init__(self, client, flags):
        self.post, self._client, self._flags = client.post, client, flags

    def say(self, id, text, **fields):
        self.post("comments", [{"id": id, "article_id": "story-id", "text": text} | fields])

    def review(self, *flags, exit_code=0):
        """Run the command, and give its summary."""
        environment = {"NEWSALIGN_TOKEN": TOKEN, "NEWSALIGN_LLM_KEY": "secret-key"}
        self.result = newsalign("review", *self._flags, *flags, env=environment)
        assert self.result.exit_code == exit_code, self.result.stderr
        return self.result.stderr.splitlines()[-1]

    def reviewed(self):
        listed = self._client.comments("story-id", placed_by="reviewer")
        return {comment["text"]: comment for comment in listed}

    def topics(self):
        return self._client.get(dict, "/api/topics", article_id="story-id")["topics"]


@pytest.fixture
def model():
    with listening(mock := MockModel()) as mock.address:
        yield mock


@pytest.fixture
def site(model, tmp_path):
    """A server with one article and the comments `SAID`."""
    with closing(backend := Backend(tmp_path / "data")):
        archive, endpoint = backend.folder.database.archive, Endpoint(token=TOKEN)
        application = WsgiApplication(
            archive, backend, backend, InputFormat(keep_fields=("by",)), endpoint
        )
        with listening(application) as address, closing(Client(address, TOKEN)) as client:
            llm = "--llm-url", f"{model.address}/v1", "--llm-model", "mock"
            site = Site(client, ("--server", address, "--state-file", tmp_path / "state", *llm))
            site.post("articles", [{"id": "story-id", "text": TEXT}])
            for number, text in enumerate(SAID):
                site.say(f"comment-id-{number}", text, by="Ann Author")
            yield site
