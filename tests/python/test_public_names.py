"""The namespace hornbeam holds what the manual names, and nothing else but `detail`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INCLUDE = ROOT / "include"
HEADERS = sorted(INCLUDE.rglob("*.hpp"))


def names_in_the_manual():
    """The words of C++ examples and of inline code. The architecture page also names internals."""
    pages = {ROOT / "README.md", *ROOT.glob("docs/*.md")} - {ROOT / "docs" / "architecture.md"}
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    pieces = re.findall(r"```cpp\n(.*?)```|```.*?```|`([^`]+)`", text, re.DOTALL)
    return {word for piece in pieces for word in re.findall(r"\w+", " ".join(piece))}


@pytest.fixture(scope="module")
def public_names():
    if shutil.which("clang++") is None:
        pytest.skip("clang++ is not installed")
    source = "".join(f'#include "{header}"\n' for header in HEADERS if header.stem != "prelude")
    command = ["clang++", "-std=c++20", f"-I{INCLUDE}", "-fsyntax-only", "-Xclang", "-ast-list"]
    done = subprocess.run([*command, "-xc++", "-"], input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # A using-directive is listed too, as "<using-directive>".
    declared = set(re.findall(r"^hornbeam::([^:\n]+)$", done.stdout, re.MULTILINE))
    assert {"Forest", "grow_forest", "kNaN"} <= declared
    # Clang lists the parameter of an alias template as a member of the namespace.
    return declared - {"detail", "C"}


def test_the_manual_names_all_that_is_public(public_names):
    assert public_names - names_in_the_manual() == set()


def test_the_architecture_page_lists_exactly_the_public_names(public_names):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.partition("## Public C++ names")[2].partition("\n## ")[0]
    last_cells = re.findall(r"([^|\n]*)\|$", section, re.MULTILINE)
    listed = set(re.findall(r"`(\w+)`", " ".join(last_cells)))
    assert listed == public_names | {"HORNBEAM_REGISTER_CRITERION"}


def test_detail_s_headers_declare_nothing_public():
    opening = re.compile(r"^namespace (?!hornbeam::detail\b)hornbeam", re.MULTILINE)
    internal = [header for header in HEADERS if "detail" in header.relative_to(INCLUDE).parts]
    assert internal
    assert [header for header in internal if opening.search(header.read_text("utf-8"))] == []
