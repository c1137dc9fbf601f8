"""Which workers may share a group."""

import pytest

from producers.errors import FatalError
from producers.parsing.mapping import InputFormat
from tests.worker.scene import Scene
from worker.engine.expiry import Retention
from worker.kafka.client.topics import TopicNames
from worker.kafka.live.group import GroupAssignor, group_settings


def test_learning_must_agree_except_with_a_release_that_lacks_it():
    on, off = (
        group_settings(TopicNames("app", "a", "c"), models, InputFormat(), Retention())
        for models in (Scene().models, Scene(learns=False).models)
    )
    compare = GroupAssignor(None, "app", on)._compare
    with pytest.raises(FatalError, match="--no-learning is unset here and set there"):
        compare(on, off)
    released = {name: value for name, value in on.items() if name != "--no-learning"}
    assert released["the method and weights"] == "default"
    for pair in ((on, released), (released, on), (off, released), (released, off)):
        compare(*pair)
