# shellcheck shell=bash
# The set-up that the scripts share. They use one environment, so the module is compiled once.
# PYTHON and CXX choose the interpreter and the compiler on the first run.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=.venv
module_build=build/python

step() { printf '\n==> %s %s\n' "$(date +%T)" "$*"; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

pip_install() { python -m pip install --quiet --disable-pip-version-check "$@"; }

# Makes $venv, with the build tools in it, and activates it.
enter_venv() {
  if [[ ! -x $venv/bin/pip ]]; then
    local python=${PYTHON:-python3}
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      fail "Hornbeam needs Python 3.11 or later. Name one with PYTHON=..."
    step "Creating $venv"
    "$python" -m venv "$venv"
  fi
  # shellcheck source=/dev/null
  source "$venv/bin/activate"
  python -c 'import tomllib
with open("pyproject.toml", "rb") as file:
    print(*tomllib.load(file)["build-system"]["requires"], sep="\n")' >"$venv/build-requirements.txt"
  pip_install cmake ninja --requirement "$venv/build-requirements.txt"
}

# install_hornbeam REQUIREMENT [pip options]: an editable install, which compiles only what has
# changed.
install_hornbeam() {
  enter_venv
  step "Installing Hornbeam into $venv (the first build takes a few minutes)"
  # An isolated build gets pybind11 at a new path each time, which would recompile the bindings.
  pip_install --no-build-isolation --editable "$@" --config-settings=build-dir="$module_build"
}

# Installs what is missing if root runs this on Debian. Anywhere else that is left to the user.
install_debian_packages() {
  if [[ ! -f /etc/debian_version ]] || dpkg --status "$@" &>/dev/null; then
    return 0
  elif ((EUID == 0)); then
    step "Installing $*"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
  else
    step "If a step below fails, first run: sudo apt-get install $*"
  fi
}

# CMake fetches GoogleTest and Google Benchmark from GitHub if they are missing. Debian's packages
# need no GitHub and no compiling.
install_cpp_test_libraries() { install_debian_packages libgtest-dev libbenchmark-dev; }

install_clang() { install_debian_packages clang libclang-rt-dev libomp-dev llvm; }
