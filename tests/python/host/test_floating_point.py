"""The headers leave a user's arithmetic alone, and the user's flags do not change Hornbeam's."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).parents[3] / "include"
WITH_FMA = ["-mfma"] if platform.machine() in ("x86_64", "AMD64") else []
FUSED = re.compile(r"^\s+(?:v?fn?m(?:add|sub)|fml[as])|call .*@llvm\.fmuladd", re.MULTILINE)

SERVING = """
#include <hornbeam/serve.hpp>
void serve(const hornbeam::MatrixView& X, std::span<const double> row, std::span<double> out) {
  const hornbeam::Forest model = hornbeam::load("model.hbm");
  model.predict_values(X, out);
  model.predict_row(row, out);
  hornbeam::save(model, "copy.hbm");
}
double mine(double a, double b, double c) { return a * b + c; }
"""

TRAINING = """
#include <hornbeam/hornbeam.hpp>
struct Gamma : hornbeam::AdditiveCriterion<Gamma, 2> {
  Sums statistics(const hornbeam::Row& row) const { return {row.y, row.y * row.y + 1}; }
  double impurity(const Totals& t) const { return t.mean(1) * hornbeam::log(t.mean(0)) + 1; }
};
auto train(const hornbeam::MatrixView& X, const hornbeam::Targets& y) {
  return std::pair(grow_forest(X, y, Gamma{}), grow_forest(X, y, hornbeam::Entropy{}));
}
"""


@pytest.fixture(params=["g++", "clang++"])
def compiler(request):
    if shutil.which(request.param) is None:
        pytest.skip(f"{request.param} is not installed")
    return request.param


def compile_text(compiler, source, *flags):
    command = [compiler, "-std=c++20", f"-I{INCLUDE}", *flags, "-x", "c++", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True)


def test_only_the_user_s_own_code_is_fused(compiler):
    # Clang decides before it optimises. GCC decides late, and is spared the splitters for time.
    level = ["-O2", "-DHORNBEAM_PRECOMPILED"] if compiler == "g++" else ["-emit-llvm"]
    done = compile_text(compiler, SERVING + TRAINING, *WITH_FMA, *level, "-S", "-o-")
    assert (done.returncode, done.stderr) == (0, "")
    (fused,) = FUSED.finditer(done.stdout)
    labels = re.findall(r"^(?:define .*@)?(_+Z\w+)[:(]", done.stdout[: fused.start()], re.MULTILINE)
    assert labels[-1].endswith("Z4mineddd")


def test_serving_sets_no_pragma(compiler):
    text = compile_text(compiler, "#include <hornbeam/serve.hpp>", *WITH_FMA, "-E").stdout
    assert "class Forest" in text
    assert not re.search(r"#pragma.*contract", text)


@pytest.mark.parametrize("header", ["serve", "plugin", "hornbeam"])
@pytest.mark.parametrize("flag", ["-ffinite-math-only", "-ffast-math"])
def test_each_entry_header_refuses_to_lose_missing_values(compiler, header, flag):
    done = compile_text(compiler, f"#include <hornbeam/{header}.hpp>", flag, "-E")
    assert done.returncode != 0
    assert f"compile it without {flag}" in done.stderr


@pytest.mark.parametrize(
    ("flags", "is_refused"),
    [
        ("-ffast-math -fno-finite-math-only", True),
        ("-funsafe-math-optimizations", True),
        ("-freciprocal-math", True),
        ("-fno-signed-zeros", True),
        ("-fno-math-errno -fno-trapping-math", False),
    ],
)
def test_flags_that_change_results_are_refused(compiler, flags, is_refused):
    if compiler == "clang++" and not WITH_FMA:
        pytest.skip("Clang may not show these flags on this processor.")
    source = "#include <hornbeam/detail/support/compiler.hpp>"
    done = compile_text(compiler, source, *flags.split(), "-fsyntax-only")
    assert (done.returncode != 0) == is_refused
    assert ("without -funsafe-math-optimizations" in done.stderr) == is_refused


@pytest.mark.skipif(shutil.which("clang++") is None, reason="clang++ is not installed")
def test_clang_s_hidden_flag_against_nan_fails_the_first_call(tmp_path):
    source = "#include <hornbeam/detail/threads/job.hpp>\nint main() { hornbeam::detail::Job(); }"
    compile_text("clang++", source, "-O1", "-fno-honor-nans", "-o", tmp_path / "program")
    done = subprocess.run(tmp_path / "program", capture_output=True, text=True, cwd=tmp_path)
    assert "without -fno-honor-nans" in done.stderr
