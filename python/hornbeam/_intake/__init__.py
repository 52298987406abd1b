"""Turn the tables, targets and weights that users have into the arrays that the core reads."""

# ruff: noqa: F401
# mypy: implicit-reexport

from .blank_lines import refuse_blank_lines
from .dask_graphs import refuse_unmatched_rows
from .features import features_as_passed
from .merging import merge_schemas
from .outcomes import Outcomes, as_durations, read_outcomes, read_outcomes_and_entries, read_times
from .problem import Problem
from .readings import refuse_respelt_classes
from .schema import Column, Matrix, Schema
from .tables import learn_table, read_table
from .vectors import (
    Targets,
    read_classes,
    read_dose,
    read_groups,
    read_mask,
    read_numbers,
    read_side_data,
    read_weights,
    side_columns,
)
