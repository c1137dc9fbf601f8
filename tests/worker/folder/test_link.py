"""Calls from one process to another."""

import multiprocessing
import os
from concurrent.futures import Future

import pytest

from producers.errors import FatalError
from worker.folder.link import linked


def prepare(link):
    later = Future()
    link.functions = {
        "later": lambda: later,
        "finish": later.set_result,
        "ask_back": lambda text: link.call("upper", text),
        "number": int,
        "pid": os.getpid,
        "close": link.close,
    }


@pytest.fixture(params=[True, False], ids=["process", "thread"])
def link(request):
    with linked(prepare, forked=request.param) as link:
        link.functions["upper"] = str.upper
        yield link


def test_results_and_errors_reach_their_callers_in_any_order(link):
    later, failed = link.call("later"), link.call("number", "x")
    assert isinstance(failed.exception(30), ValueError)
    assert not later.done()
    link.call("finish", [])
    assert later.result(30) == []


def test_long_messages_pass_both_ways_at_once(link):
    calls = [link.call("ask_back", letter * 2**20) for letter in "abcd"]
    assert [call.result(30) for call in calls] == [letter * 2**20 for letter in "ABCD"]


def test_no_call_waits_for_ever_once_the_other_end_has_closed(link):
    for call in (link.call("later"), link.call("close")):
        assert isinstance(call.exception(30), FatalError)
    assert isinstance(link.call("pid").exception(30), FatalError)


def test_the_other_process_ends_with_its_link():
    with linked(prepare, forked=True) as link:
        pid = link.call("pid").result(30)
        [child] = [each for each in multiprocessing.active_children() if each.pid == pid]
    assert child.exitcode == 0
