"""The manual against the commands, against its own links, and against its limit of words."""

import re
from pathlib import Path

import click
import pytest

from worker.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MOST_WORDS = 20_000  # outside the appendix

FLAGS = {
    (name, flag)
    for name, command in main.commands.items()
    for option in command.params
    if isinstance(option, click.Option)
    for flag in option.opts + option.secondary_opts
}
FLAG = r"(?<![\w-])--[a-z][a-z-]*"
FAULT_RUN_FLAGS = {"--mutation", "--only"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(page):
    return page.read_text("utf-8")


def prose(page):
    return re.sub(r"^```.*?^```$", "", read(page), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub makes of the page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    for target in re.findall(r"\]\((?!https?://)(.+?)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def first_two_cells(text):
    return re.findall(r"^\| (.+?) \| (.+?) \|", text, re.MULTILINE)


def test_the_reference_has_exactly_the_commands_and_their_flags():
    commands, _, flags = read(ROOT / "docs/reference/commands.md").partition("## Flags")
    described = {n for cell, _ in first_two_cells(commands) for n in re.findall("`(.+?)`", cell)}
    assert described == set(main.commands)
    documented = {
        (name, flag)
        for names, cell in first_two_cells(flags)
        for name in (main.commands if names == "All" else re.findall("`(.+?)`", names))
        for flag in re.findall(FLAG, cell)
    }
    assert documented == FLAGS


@each_page
def test_a_flag_that_a_page_names_exists(page):
    spans = [span for span in re.findall("`([^`]+)`", prose(page)) if span.startswith("--")]
    named = set(re.findall(FLAG, " ".join(spans)))
    assert named - FAULT_RUN_FLAGS <= {flag for _, flag in FLAGS}


@each_page
def test_an_example_gives_a_command_only_its_own_flags(page):
    text = read(page).replace("\\\n", "")
    examples = re.findall(rf"newsalign ({'|'.join(main.commands)}) ([^`|#\n]*)", text)
    assert {(name, flag) for name, rest in examples for flag in re.findall(FLAG, rest)} <= FLAGS


@each_page
def test_links_and_anchors_resolve(page):
    for path, anchor in relative_links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


@each_page
def test_a_path_that_a_page_names_exists(page):
    paths = re.findall(r"`((?:deploy|models|producers|tests|worker)/[\w./-]+)", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_links_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {path for path, _ in relative_links(PAGES[0])}


def test_the_manual_is_short():
    manual = [page for page in PAGES if page.parent.name != "appendix"]
    assert sum(len(read(page).split()) for page in manual) <= MOST_WORDS
