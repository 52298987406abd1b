"""examples/criteria.py shows a gain, and the manual quotes it."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_each_criterion_beats_the_stock_one_as_the_manual_says():
    scores = runpy.run_path(str(ROOT / "examples" / "criteria.py"))["best_scores"]()
    manual = (ROOT / "docs" / "criteria-examples.md").read_text()
    assert len(scores) == 3
    for job, (stock, own) in scores.items():
        assert own > stock if job == "rare_class" else own < stock
        assert f": {stock:.3f} |" in manual
        assert f": {own:.3f} |" in manual
