"""The package `newsalign`, as its guide presents it."""

import doctest
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]


def test_the_guides_examples_give_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    with pd.option_context("display.width", 200, "display.max_columns", 20):
        failed, tried = doctest.testfile(
            str(ROOT / "docs/guides/python.md"), False, optionflags=flags, encoding="utf-8"
        )
    assert tried
    assert not failed


@pytest.mark.parametrize(
    ("file", "before"),
    [("models.py", "pass"), ("worker/__init__.py", "pass"), ("producers.py", "import producers")],
)
def test_a_module_that_hides_ours_is_named(tmp_path, file, before):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).touch()
    code = f"import sys; sys.path.insert(1, {str(ROOT)!r}); {before}; import newsalign"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert f"{tmp_path / file} has the same name and hides it" in run.stderr
