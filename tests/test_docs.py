"""The manual's examples run."""

import doctest
import re
import shlex
import shutil

import pytest
from models import EXAMPLES, INCIDENTS, ROOT

import credo
from credo import network

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *EXAMPLES.glob("*/README.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture(autouse=True)
def _in_a_copy_of_the_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    shutil.copytree(INCIDENTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, command, write):
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed
    for line in re.findall(r"\bcredo (.*)", "".join(blocks(page, "sh"))):
        assert command(*shlex.split(line))[0] == 0, line
    for text in blocks(page, "yaml"):
        assert credo.load(write("model.yaml", text))
    for link, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        linked = page.parent / link if link else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked), f"{link}#{anchor}"


def test_docstrings():
    failed, attempted = doctest.testmod(network)
    assert attempted
    assert not failed
