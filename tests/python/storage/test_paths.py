"""Where a model is saved to, and what is left when that fails."""

import errno
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hornbeam as hb

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses links, modes and limits")

MODEL = hb.DecisionTreeRegressor().fit(np.arange(500.0)[:, None], np.sqrt(np.arange(500)))


@pytest.fixture
def old(tmp_path):
    (tmp_path / "model.hbm").write_bytes(b"old")
    return tmp_path / "model.hbm"


def is_saved(path):
    return hb.load(path).get_n_leaves() == 500


@pytest.mark.parametrize("name", ["modèle 木.hbm", "x" * 255, "-"])
def test_any_name_in_the_current_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save(name)
    assert is_saved(name)
    assert list(Path().iterdir()) == [Path(name)]


def test_permissions_are_kept_or_follow_the_umask(old, tmp_path):
    old.chmod(0o604)
    umask = os.umask(0o027)
    try:
        MODEL.save(old)
        MODEL.save(tmp_path / "new.hbm")
    finally:
        os.umask(umask)
    assert stat.S_IMODE(old.stat().st_mode) == 0o604
    assert stat.S_IMODE((tmp_path / "new.hbm").stat().st_mode) == 0o640


def test_a_read_only_file_stays(old):
    old.chmod(0o444)
    if os.access(old, os.W_OK):
        pytest.skip("root may write any file")
    with pytest.raises(PermissionError):
        MODEL.save(old)
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize("target", ["model.hbm", "not there yet.hbm"])
def test_a_link_is_written_through(old, target):
    link = old.with_name("current")
    link.symlink_to(target)
    MODEL.save(link)
    assert link.is_symlink()
    assert is_saved(old.with_name(target))


@pytest.mark.parametrize("use", [MODEL.save, hb.load], ids=["save", "load"])
def test_paths_that_are_no_file(use, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    for name, code in [
        ("", errno.EISDIR),
        ("no folder/model.hbm", errno.ENOENT),
        ("loop", errno.ELOOP),
        ("pipe", errno.EINVAL),
    ]:
        with pytest.raises(OSError, match=os.strerror(code)) as raised:
            use(tmp_path / name)
        assert (raised.value.errno, raised.value.filename) == (code, str(tmp_path / name))
    with pytest.raises(ValueError, match="null character"):
        use(tmp_path / "model\0.hbm")


def test_a_full_disk_or_a_kill_leaves_the_old_file(old):
    MODEL.save(old.with_name("source.hbm"))
    script = """if True:
        import os, resource, signal, hornbeam
        model = hornbeam.load("source.hbm")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try:
            model.save("model.hbm")
        except OSError as error:
            print(error.errno, *sorted(os.listdir()), flush=True)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        model.save("model.hbm")
    """
    environment = os.environ | {"PYTHONPATH": str(Path(hb.__file__).parents[1])}
    child = subprocess.run(
        [sys.executable, "-B", "-c", script], cwd=old.parent, env=environment, capture_output=True
    )
    assert child.stdout.decode().split() == [str(errno.EFBIG), "model.hbm", "source.hbm"]
    assert child.returncode == -signal.SIGXFSZ
    assert old.read_bytes() == b"old"
