"""The README and the manual: their examples run, and their links lead somewhere."""

import os
import re
import sys
from pathlib import Path
from textwrap import dedent
from types import ModuleType
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```(?P<language>\w*).*\n(?P<code>(?s:.*?))^ *```$", re.MULTILINE)
LINK = re.compile(r"""\]\(([^)\s]+)|^\[[^\]]+\]: +(\S+)|\b(?:src|href)="([^"]+)""", re.MULTILINE)

os.environ.setdefault("MPLBACKEND", "Agg")


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(page, language):
    """List each block of a language, with the count of lines above it."""
    text = read(page)
    return [
        (text.count("\n", 0, block.start("code")), dedent(block["code"]))
        for block in FENCE.finditer(text)
        if block["language"] == language
    ]


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", read(page)))
    targets = (urlsplit("".join(groups)) for groups in LINK.findall(prose))
    return [target for target in targets if not target.scheme]


def anchors(page):
    headings = re.findall(r"^#+ +(.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def unindented(code):
    return "".join(f"\n{line.strip()}" for line in code.strip().splitlines()) + "\n"


def pages_with(find):
    pages = [page for page in PAGES if find(page)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    # A real module, so that the classes which a page defines can be pickled.
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.chdir(tmp_path)
    for n_lines_above, code in blocks(page, "python"):
        exec(compile("\n" * n_lines_above + code, page, "exec"), vars(module))


@pages_with(lambda page: blocks(page, "cpp"))
def test_cpp_examples_are_excerpts_of_programs_that_are_run(page):
    programs = [unindented(read(path)) for path in (ROOT / "examples").rglob("*.[ch]pp")]
    for n_lines_above, code in blocks(page, "cpp"):
        is_excerpt = any(unindented(code) in program for program in programs)
        assert is_excerpt, f"No file in examples/ has the block at line {n_lines_above}."


@pages_with(links)
def test_relative_links_lead_somewhere(page):
    for link in links(page):
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        if link.fragment and target.suffix == ".md":
            assert link.fragment in anchors(target), link.geturl()
