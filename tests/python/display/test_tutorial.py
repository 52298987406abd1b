import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt

ROOT = Path(__file__).parents[3]


def test_the_script_draws_the_pictures_that_the_manual_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["tutorial.py", str(tmp_path)])
    with plt.rc_context():
        runpy.run_path(str(ROOT / "examples" / "tutorial.py"), run_name="__main__")
    pages = [(ROOT / "docs" / name).read_text("utf-8") for name in ("tutorial.md", "pictures.md")]
    shown = set(re.findall(r"\(images/(.*?)\)", "".join(pages)))
    assert {path.name for path in tmp_path.iterdir()} == shown
