"""Compiling, caching and loading. Most plugins here are stubs, which compile in no time."""

import os
import pickle
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from numpy.testing import assert_allclose

import hornbeam as hb
from hornbeam._criteria.lookup import REGISTERED
from hornbeam._plugins.library import Library, offers_of
from plugins.stubs import stub


@pytest.fixture(autouse=True)
def compiler_runs(tmp_path, monkeypatch):
    """Work in an awkward folder, and give a function that lists the compiler's runs since then."""
    folder = tmp_path / 'it\'s "größer" $HOME'
    folder.mkdir()
    log = tmp_path / "log"
    log.touch()
    spy = tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\necho "$@" >>{shlex.quote(str(log))}\nexec "$@"\n')
    spy.chmod(0o700)
    monkeypatch.setenv("CXX", f"{shlex.quote(str(spy))} {os.environ.get('CXX', 'c++')}")
    monkeypatch.setenv("HORNBEAM_CACHE_DIR", str(tmp_path / "the cache"))
    monkeypatch.chdir(folder)

    def runs():
        lines = log.read_text().splitlines()
        log.write_text("")
        return {"preprocess" if " -E " in line else "compile" for line in lines}

    return runs


def write(name, text):
    with open(name, "w") as file:  # noqa: PTH123
        file.write(text)
    return name


def library_of(code):
    write("lib.cpp", code)
    command = [*shlex.split(os.environ["CXX"]), "-shared", "-fPIC", "lib.cpp", "-o", "lib.so"]
    subprocess.run(command, check=True)
    return "lib.so"


def test_compiler_runs_only_for_what_is_new(compiler_runs):
    write("name.hpp", '#define NAME "one"')
    source = write("-o a.cpp", '#include "name.hpp"' + stub("NAME"))
    first = hb.compile_criteria(source)
    assert list(first) == ["one"]
    assert "compile" in compiler_runs()

    assert hb.compile_criteria(source) == first
    assert not compiler_runs()

    write("name.hpp", '// A remark.\n#define NAME "one"')
    assert hb.compile_criteria(source) == first
    assert compiler_runs() == {"preprocess"}

    write("name.hpp", '#define NAME "two"')
    assert list(hb.compile_criteria(source)) == list(REGISTERED) == ["two"]
    assert "compile" in compiler_runs()

    hb.compile_criteria(source, flags=["-O1"])
    assert "compile" in compiler_runs()


def test_a_changed_compiler_compiles_again(compiler_runs, tmp_path):
    hb.compile_criteria(write("a.cpp", stub('"a"')))
    compiler_runs()
    (tmp_path / "spy").write_text((tmp_path / "spy").read_text() + "# Upgraded.\n")
    hb.compile_criteria("a.cpp")
    assert "compile" in compiler_runs()


def test_several_callers_fill_one_cache_at_once(compiler_runs):
    write("a.cpp", stub('"a"'))
    with ThreadPoolExecutor(4) as pool:
        assert all("a" in found for found in pool.map(hb.compile_criteria, ["a.cpp"] * 4))
    compiler_runs()
    assert list(hb.compile_criteria("a.cpp")) == ["a"]
    assert not compiler_runs()


def test_compilers_errors_and_warnings_are_shown():
    with pytest.raises(RuntimeError, match=r"a\.cpp:2:\d+: error: .*misspelt"):
        hb.compile_criteria(write("a.cpp", "\nint x = misspelt;"))
    with pytest.warns(UserWarning, match="return"):
        hb.compile_criteria(write("a.cpp", "int forgetful() {}" + stub('"a"')))


def test_missing_source_and_missing_compiler(monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"a\.cpp"):
        hb.compile_criteria("a.cpp")
    monkeypatch.setenv("CXX", "absent++")
    with pytest.raises(FileNotFoundError, match=r"compiler 'absent\+\+' was not found"):
        hb.compile_criteria(write("a.cpp", ""))


def test_flags_must_be_a_list():
    with pytest.raises(TypeError, match="must be lists"):
        hb.compile_criteria(write("a.cpp", ""), flags="-O1 -g")


def test_what_is_no_plugin_is_refused():
    with pytest.raises(ValueError, match=r"a\.cpp is not a Hornbeam plugin"):
        hb.compile_criteria(write("a.cpp", "int x;"))
    with pytest.raises(ValueError, match=r"lib\.so is not a Hornbeam plugin"):
        hb.load_criteria(library_of("int x;"))
    with pytest.raises(ValueError, match=r"a\.cpp cannot be loaded as a plugin"):
        hb.load_criteria("a.cpp")


def test_a_library_of_other_headers_is_refused_until_rebuilt():
    with pytest.raises(ValueError, match=r"headers of Hornbeam 0\.0\.1, .*; rebuild it"):
        hb.load_criteria(library_of(stub('"a"', stamp='"0.0.1"')))
    rebuilt = hb.load_criteria(library_of(stub('"a"')))
    assert hb.load_criteria("lib.so") == rebuilt == REGISTERED


@pytest.mark.parametrize(
    ("name", "owner"), [("gini", "a built-in"), ("b", "another criterion"), ("a", r".*a\.cpp")]
)
def test_a_taken_name_leaves_all_names_as_they_were(name, owner):
    before = hb.compile_criteria(write("a.cpp", stub('"a"')))
    with pytest.raises(ValueError, match=f"'{name}' in .* is already taken by {owner}"):
        hb.compile_criteria(write("b.cpp", stub('"b"', f'"{name}"')))
    assert before == REGISTERED


def test_a_name_can_be_taken_over():
    hb.compile_criteria(write("a.cpp", stub('"a"')))
    assert hb.compile_criteria(write("b.cpp", stub('"a"', '"b"')), replace=True) == REGISTERED


def test_sources_travel_for_a_machine_that_cannot_load_the_library(tmp_path):
    header = write(tmp_path / "name.hpp", '#define NAME "travelled"')
    source = write(tmp_path / "the source", "#include <name.hpp>" + stub("NAME"))
    library = hb.compile_criteria(source, include_dirs=[tmp_path])["travelled"]._library
    foreign = pickle.loads(pickle.dumps(replace(library, code=b"for another processor")))
    header.unlink()
    source.unlink()
    assert [offer.name for offer in offers_of(foreign)] == ["travelled"]
    with pytest.raises(ValueError, match="cannot be loaded"):
        offers_of(Library(b"for a third processor", library.origin))


def test_example_builds_with_cmake(repository, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CXX", os.environ["CXX"].split(maxsplit=1)[1])
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)  # noqa: PTH120
    (tmp_path / "plugin").symlink_to(repository / "examples" / "plugin")
    manual = (repository / "docs" / "plugins.md").read_text()
    project = (tmp_path / "plugin" / "CMakeLists.txt").read_text()
    assert re.search(r"```cmake\n(.*?)```", manual, re.DOTALL)[1] == project
    subprocess.run(["sh", "-ec", re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1]], check=True)

    plugin = hb.load_criteria("build/liblosses.so")
    assert set(plugin) == {
        "my_gamma",
        "claim_rate",
        "expectile",
        "dose_response",
        "cubic",
        "worst_case",
        "fast_worst_case",
    }
    X, y = table
    slow, fast = (
        hb.DecisionTreeRegressor(criterion=name, max_depth=4, random_state=0).fit(X, y)
        for name in ("worst_case", "fast_worst_case")
    )
    assert slow.tree_.value[0] == pytest.approx((y.min() + y.max()) / 2)
    assert_allclose(fast.predict(X), slow.predict(X))
    assert hb.DecisionTreeClassifier(criterion="cubic").fit(X, y > 5).score(X, y > 5) == 1

    exported = subprocess.check_output(["nm", "-gC", "--defined-only", "build/liblosses.so"])
    assert re.findall(rb"hornbeam\S*|losses\S*|Gamma", exported) == [b"hornbeam_plugin"]
