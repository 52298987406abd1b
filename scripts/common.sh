# shellcheck shell=bash
# The set-up that demo, test and lint share. They use one environment and one build folder, so
# nothing is compiled twice. PYTHON and CXX choose the interpreter and the compiler on the first run.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_dir=build/venv

step() { printf '\n==> %s\n' "$*"; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

pip_install() { python -m pip install --quiet --disable-pip-version-check "$@"; }

# Makes .venv, with the build tools in it, and activates it.
enter_venv() {
  if [[ ! -x .venv/bin/pip ]]; then
    local python=${PYTHON:-python3}
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      fail "Hornbeam needs Python 3.11 or later. Name one with PYTHON=..."
    step "Creating .venv"
    "$python" -m venv .venv
  fi
  # shellcheck source=/dev/null
  source .venv/bin/activate
  python -c 'import tomllib
with open("pyproject.toml", "rb") as file:
    print(*tomllib.load(file)["build-system"]["requires"], sep="\n")' >.venv/build-requirements.txt
  pip_install cmake ninja --requirement .venv/build-requirements.txt
}

# install_hornbeam REQUIREMENT ON|OFF: an editable install. The switch says whether the build folder
# also has the C++ tests, examples and benchmarks as targets.
install_hornbeam() {
  enter_venv
  step "Installing Hornbeam into .venv (the first build takes a few minutes)"
  # An isolated build gets pybind11 at a new path each time, which would recompile the bindings.
  pip_install --no-build-isolation --editable "$1" --config-settings=build-dir="$build_dir" \
    --config-settings=cmake.define.HORNBEAM_BUILD_{TESTS,EXAMPLES,BENCHMARKS}="$2"
}

# CMake fetches GoogleTest and Google Benchmark from GitHub if they are missing. Debian's packages
# need no GitHub and no compiling.
install_cpp_test_libraries() {
  [[ -f /etc/debian_version ]] || return 0
  local packages=(libgtest-dev libbenchmark-dev)
  if dpkg --status "${packages[@]}" &>/dev/null; then
    return 0
  elif ((EUID == 0)); then
    step "Installing ${packages[*]}"
    apt-get update -qq
    apt-get install -qq --no-install-recommends "${packages[@]}"
  else
    step "To build without GitHub, first run: sudo apt-get install ${packages[*]}"
  fi
}
