"""Hornbeam inside other people's C++ projects, and the models that they trade with Python."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import hornbeam as hb
from stored_models import assert_same_trees

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "serve"
TOOLS = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

i = np.arange(90.0)
X, y, weights = np.c_[i, i % 4], 1 + i * (i % 4) % 3, 1 + i % 5


def run(*command, cwd=None):
    environment = os.environ | {"PATH": TOOLS}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, compiler, *options):
    # Otherwise CMake takes an installed package's headers for the system's, and hides warnings.
    strict = [
        "-DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON",
        "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wconversion -Wpedantic -Werror",
    ]
    run("cmake", "-S", source, "-B", folder, f"-DCMAKE_CXX_COMPILER={compiler}", *strict, *options)
    run("cmake", "--build", folder)


@pytest.fixture(scope="module", params=["g++", "clang++"])
def compiler(request):
    return shutil.which(request.param) or pytest.skip(f"{request.param} is not installed")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "-S", ROOT, "-B", folder / "build")
    run("cmake", "--install", folder / "build", "--prefix", folder / "first place")
    return (folder / "first place").rename(folder / "second place")


@pytest.fixture(scope="module")
def trainer_folder(compiler, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainer")
    build(ROOT / "tests" / "embedding", folder, compiler, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    return folder


@pytest.fixture(scope="module")
def cpp_models(trainer_folder):
    run(trainer_folder / "trainer", cwd=trainer_folder)
    return {path.stem: hb.load(path) for path in trainer_folder.glob("*.hbm")}


def flags_of(source, folder):
    entries = json.loads((folder / "compile_commands.json").read_text(encoding="utf-8"))
    (command,) = (entry["command"] for entry in entries if entry["file"].endswith(source))
    return {word for word in command.split() if word.startswith("-f")}


@pytest.mark.parametrize("program", ["trainer", "trainer_reversed"])
def test_code_with_and_without_openmp_links_in_either_order(trainer_folder, program):
    if not flags_of("models.cpp", trainer_folder):
        pytest.skip("The compiler has no OpenMP.")
    assert not flags_of("main.cpp", trainer_folder)
    assert run(trainer_folder / program, cwd=trainer_folder) == "same 3"


def test_the_target_adds_no_floating_point_flag(trainer_folder):
    assert flags_of("models.cpp", trainer_folder) <= {"-fopenmp", "-fopenmp=libomp"}


def test_the_python_module_goes_without_openmp_only_if_asked(tmp_path):
    configure = ["cmake", "-S", ROOT, "-B", tmp_path, "-DHORNBEAM_BUILD_PYTHON=ON"]
    configure += ["-DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    with pytest.raises(AssertionError, match=r"(?s)has no OpenMP.*HORNBEAM_USE_OPENMP=OFF"):
        run(*configure)
    pybind11 = pytest.importorskip("pybind11")
    run(*configure, "-DHORNBEAM_USE_OPENMP=OFF", f"-Dpybind11_DIR={pybind11.get_cmake_dir()}")


def test_the_example_serves_from_an_installed_package(compiler, prefix, tmp_path):
    with chdir(tmp_path):
        model = runpy.run_path(str(EXAMPLE / "train.py"))["model"]
    build(EXAMPLE, tmp_path, compiler, f"-DCMAKE_PREFIX_PATH={prefix}")
    for income, home in [(49_900, "rented"), (np.nan, "shared"), (30_000, "a boat")]:
        answer = run(tmp_path / "serve", tmp_path / "loans.hbm", str(income), home)
        shares = model.predict_proba(pd.DataFrame({"income": [income], "home": [home]}))[0]
        served = {label: float(share) for label, share in map(str.split, answer.splitlines())}
        assert served == dict(zip(model.classes_, shares, strict=True))


def test_the_manual_shows_the_projects_that_are_built():
    page = (ROOT / "docs" / "serving.md").read_text(encoding="utf-8")
    (shown,) = re.findall(r"```cmake\n(.*?)```", page, re.DOTALL)
    assert shown in (EXAMPLE / "CMakeLists.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "estimator", "fit_weights"),
    [
        ("forest", hb.RandomForestRegressor, weights),
        ("extra_trees", hb.ExtraTreesRegressor, None),
        ("tree", hb.DecisionTreeRegressor, None),
    ],
    ids=["forest", "extra_trees", "tree"],
)
def test_python_grows_a_cpp_model_again_from_its_file(cpp_models, name, estimator, fit_weights):
    loaded = cpp_models[name]
    assert type(loaded) is estimator
    again = clone(loaded).fit(X, y, fit_weights)
    assert_same_trees(loaded, again)
    assert np.array_equal(*(getattr(m, "estimators_samples_", []) for m in (loaded, again)))


@pytest.mark.parametrize(
    ("name", "estimator", "given"),
    [
        ("causal", hb.CausalForest, {"y": y, "treatment": i % 7}),
        ("generalized", hb.GeneralizedForest, {"y": y}),
        ("survival", hb.RandomSurvivalForest, {"y": np.c_[i % 3, y + 0.5]}),
    ],
    ids=["causal", "generalized", "survival"],
)
def test_other_kinds_of_forest_are_the_same_in_both_languages(cpp_models, name, estimator, given):
    loaded = cpp_models[name]
    assert type(loaded) is estimator
    assert np.array_equal(clone(loaded).fit(X, **given).predict(X), loaded.predict(X))


def test_a_cpp_criterion_is_saved_by_name(cpp_models):
    assert cpp_models["gamma"].score(X, y) > 0.3
    with pytest.raises(ValueError, match=r"Gamma.*set_params\(criterion="):
        cpp_models["gamma"].fit(X, y)


def test_a_model_of_its_own_splitter_does_not_refit_as_an_ordinary_one(cpp_models):
    model = clone(cpp_models["own_splitter"])
    with pytest.raises(ValueError, match="a splitter of its own"):
        model.fit(X, y)
    assert model.set_params(criterion="squared_error").fit(X, y).score(X, y) == 1


def test_names_given_in_cpp(cpp_models):
    predicted = cpp_models["named"].predict(pd.DataFrame(X, columns=["age", "region"]))
    assert list(predicted) == [["none", "low", "middle", "high"][int(index)] for index in y]
