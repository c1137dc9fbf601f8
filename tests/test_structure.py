"""What each command may load. import-linter checks the directions of import."""

import subprocess
import sys


def loaded_by(*modules):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_help_imports_nothing_heavy():
    assert {"numpy", "numba", "sklearn", "kafka", "rich"}.isdisjoint(loaded_by("worker.cli"))


def test_report_and_serve_load_neither_numba_nor_the_engine():
    page = ["worker.page.report", "worker.archive.result_files", "worker.server.application"]
    loaded = loaded_by("worker.cli", "worker.kafka.serving.follower", *page)
    assert "jinja2" in loaded
    assert {"numba", "worker.engine"}.isdisjoint(loaded)
