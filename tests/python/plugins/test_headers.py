"""The stamp of the plugin interface, and what the compiler says of an incomplete criterion."""

import hashlib
import os
import re
import shlex
import subprocess

import hornbeam as hb
from hornbeam._paths import include_dir

BOUNDARY = [
    "detail/plugin/interface.hpp",
    "criteria/criterion.hpp",
    "detail/criteria/block_criterion.hpp",
    "detail/criteria/slot_criterion.hpp",
    "detail/gradients/node_gradients.hpp",
    "criteria/totals.hpp",
    "data/rows.hpp",
]

STATISTICS = "Sums statistics(const Row& row) const { return {row.y}; }"
IMPURITY = "double impurity(const Totals&) const { return 0; }"
NODE_IMPURITY = "double node_impurity(const Rows&) const override { return 0; }"
NODE_VALUE = "void node_value(const Rows&, std::span<double>) const override {}"
NODE = NODE_IMPURITY + NODE_VALUE
RESET = "void reset(const Rows&) {}"
UPDATE = "void update(std::size_t) {}"
PROXY = "double proxy_impurity_improvement() { return 0; }"

# A base class, the methods that are there, and a part of the only error.
INCOMPLETE = [
    ("AdditiveCriterion<@, 1>", STATISTICS, "needs exactly one of `double impurity"),
    ("AdditiveCriterion<@, 1>", STATISTICS + IMPURITY.replace(") const", ")"), "exactly one of"),
    ("AdditiveCriterion<@, 1>", IMPURITY, "needs `Sums statistics"),
    ("GradientCriterion<@>", "", "needs `double gradient"),
    ("ClassCriterion<@>", "double term(double w) const { return w; }", "needs `double loss"),
    ("ClassCriterion<@>", "double loss(double w, double) const { return w; }", "`double term"),
    ("IncrementalCriterion<@>", NODE + UPDATE + PROXY, "needs reset"),
    ("IncrementalCriterion<@>", NODE + RESET + PROXY, "update(std::size_t)"),
    ("IncrementalCriterion<@>", NODE + RESET + UPDATE, "and proxy_impurity_improvement()"),
    ("IncrementalCriterion<@>", NODE_IMPURITY + RESET + UPDATE + PROXY, "`void node_value"),
    ("Criterion", NODE_IMPURITY, "`void node_value"),
    ("Criterion", NODE_VALUE, "`double node_impurity"),
    ("Criterion", NODE + "explicit @(int) {}", "a constructor without arguments"),
    ("Totals", "@() : Totals(nullptr, 0) {}", "must derive publicly from"),
]


def test_stamp_follows_the_version_and_the_boundary():
    code = "".join((include_dir() / "hornbeam" / name).read_text() for name in BOUNDARY)
    stamp = re.search(r'kStamp = "(.*)"', code)[1]
    tokens = re.sub(r"//.*|\s", "", code.replace(stamp, ""))
    expected = f"{hb.__version__}+{hashlib.sha256(tokens.encode()).hexdigest()[:12]}"
    assert stamp == expected, f'Forward any new virtual method, and set kStamp to "{expected}".'


def test_each_method_left_out_gives_one_readable_error():
    lines = ["#include <hornbeam/plugin.hpp>", "using namespace hornbeam;"]
    for i, (base, methods, _) in enumerate(INCOMPLETE):
        struct = f'struct @ : {base} {{ {methods} }}; HORNBEAM_REGISTER_CRITERION(@, "@");'
        lines.append(struct.replace("@", f"Case{i}"))
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    command = [*compiler, "-std=c++20", "-fsyntax-only", f"-I{include_dir()}", "-x", "c++", "-"]
    said = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True).stderr

    errors = re.findall(r"error: (.*)", said)
    assert len(errors) == len(INCOMPLETE), said
    assert all(re.match(r"static.assert", error) for error in errors)
    for _, _, words in INCOMPLETE:
        errors.remove(next(error for error in errors if words in error))
