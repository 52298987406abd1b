"""A criterion's `value`, as the function that a generalized forest applies to its means."""

from typing import Any

from .. import _core
from .base import CompiledCriterion
from .caller import Caller
from .custom import AdditiveCriterion
from .lookup import described_by


def estimand_of(criterion: Any, forest: _core.Forest) -> _core.Estimand:
    """Trace the value if it is written in Python, and try that on some of the forest's means."""
    compiled = described_by(criterion)
    if isinstance(compiled, CompiledCriterion):
        compiled = compiled._create()
    if isinstance(compiled, _core.Criterion):
        return _core.Estimand.of(compiled)
    if not isinstance(criterion, AdditiveCriterion) or not criterion._defines("value"):
        return _core.Estimand()
    caller = Caller(criterion)
    caller.n_values = forest.n_outputs
    block = _core.some_totals(forest).T
    caller.trace_groups("value", block, caller.values)
    return _core.Estimand(caller.name, caller.programs.get("value", caller.values))
