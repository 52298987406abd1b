"""The cache gives out nothing that another user could have written."""

import os
import stat
import sys
from dataclasses import replace

import pytest

import hornbeam as hb
from hornbeam._plugins.library import offers_of
from plugins.stubs import stub

OTHER_USER = 54321


def give_away(path, owner=OTHER_USER, group=-1):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    os.chown(path, owner, group)


def link_to_a_copy(path):
    path.symlink_to(path.rename(path.with_name("copy")))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "above" / "cache"
    monkeypatch.setenv("HORNBEAM_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def build(tmp_path, cache):
    """Compile a plugin as a new process would, and give its one class."""

    def compile_stub(name):
        source = tmp_path / f"{name}.cpp"
        source.write_text(stub(f'"{name}"'))
        offers_of.cache_clear()
        (found,) = hb.compile_criteria(source).values()
        return found

    return compile_stub


@pytest.mark.parametrize("level", ["cache", "above"])
@pytest.mark.parametrize(
    "expose",
    [
        lambda folder: folder.chmod(0o707),
        lambda folder: (folder.chmod(0o770), give_away(folder, -1, OTHER_USER)),
        give_away,
    ],
    ids=["others", "group", "owner"],
)
def test_a_folder_that_others_control_is_refused(build, cache, level, expose):
    library = build("a")._library
    expose(cache if level == "cache" else cache.parent)
    with pytest.raises(PermissionError, match=f"Another user .*{level} has the mode"):
        build("a")
    with pytest.raises(PermissionError, match="HORNBEAM_CACHE_DIR"):
        offers_of(library)


def test_a_link_is_judged_by_where_it_leads(build, cache, tmp_path):
    target = tmp_path / "elsewhere" / "target"
    for folder in cache.parent, target.parent, target:
        folder.mkdir(mode=0o700)
    cache.symlink_to(target)
    assert build("a").__name__ == "a"
    target.parent.chmod(0o777)
    with pytest.raises(PermissionError, match="elsewhere has the mode drwxrwxrwx"):
        build("a")


def test_a_sticky_folder_gets_a_private_one_inside(build, cache):
    build("a")
    cache.chmod(0o1777)
    build("a")
    own = cache / f"hornbeam-{os.geteuid()}"
    assert stat.S_IMODE(own.stat().st_mode) == 0o700
    assert list(own.glob("*.so"))
    own.chmod(0o777)
    with pytest.raises(PermissionError, match="Another user"):
        build("a")


@pytest.mark.parametrize("pattern", ["*.so", "*.built", "*.json"])
@pytest.mark.parametrize(
    "expose",
    [lambda path: path.chmod(0o660), give_away, link_to_a_copy],
    ids=["mode", "owner", "link"],
)
def test_a_file_that_others_control_is_made_anew(build, cache, pattern, expose):
    build("a")
    (path,) = cache.glob(pattern)
    build("b")
    (other,) = set(cache.glob(pattern)) - {path}
    content = path.read_bytes()
    other.replace(path)
    expose(path)
    assert build("a").__name__ == "a"
    assert path.read_bytes() == content
    assert path.lstat().st_mode == stat.S_IFREG | 0o600


def test_a_library_that_is_not_what_its_name_says_is_replaced(build, cache):
    code = build("a")._library.code
    (path,) = cache.glob("*.so")
    path.unlink()
    path.touch(0o600)
    path.write_bytes(b"something else")
    build("a")
    assert path.read_bytes() == code


def test_no_umask_exposes_the_cache(build, cache):
    before = os.umask(0)
    try:
        library = build("a")._library
        assert offers_of(replace(library, code=b"for a processor that needs the sources"))
    finally:
        os.umask(before)
    assert not [path for path in cache.parent.rglob("*") if path.stat().st_mode & 0o077]


def test_windows_is_refused(build, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(NotImplementedError, match="not supported on Windows"):
        build("a")
    with pytest.raises(NotImplementedError, match="not supported on Windows"):
        hb.load_criteria(__file__)
