"""Runs the C++ compiler."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

from .._paths import include_dir
from .cache import cache_dir, digest

# From -fno-math-errno on, they let formulas vectorise and give the same bits on any processor.
_FLAGS = (
    *("-std=c++20", "-O3", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"),
    *("-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"),
    *("-include", "hornbeam/detail/plugin/prelude.hpp"),
)
_SEARCH_PATHS = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")

# `# 12 "file" 1 3` in the preprocessor's output, where the flag 3 marks a system header.
_LINE_MARKER = re.compile(rb'^# \d+ "(.*)"([ \d]*)$', re.MULTILINE)


@dataclass(frozen=True)
class Project:
    """What the user asks to have compiled. Paths are absolute, so none can pass for an option."""

    sources: tuple[str, ...]
    include_dirs: tuple[str, ...]
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Preprocessed:
    """A digest of all the code that the compiler would see, and the files that it came from."""

    key: str
    files: list[str]
    own_files: list[str]


class Compiler:
    """The command in `CXX`, or else `c++`, set up for one project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
        if shutil.which(self._command[0]) is None:
            raise FileNotFoundError(
                f"The C++ compiler {self._command[0]!r} was not found. Install GCC or Clang, or "
                "name one in the environment variable CXX."
            )

    def identity(self) -> str:
        """Digest what decides the result besides the code, without running anything."""
        programs = [Path(found) for word in self._command if (found := shutil.which(word))]
        return digest(
            self._command,
            [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in programs],
            [os.environ.get(name) for name in _SEARCH_PATHS],
            (_FLAGS, include_dir(), self._project.flags),
            Path.cwd() if self._project.flags else None,  # Flags may hold relative paths.
        )

    def preprocess(self) -> Preprocessed:
        """Expand the includes and macros of all sources."""
        output = self._run("-E").stdout
        markers = {
            (_unescape(name), b"3" in flags) for name, flags in set(_LINE_MARKER.findall(output))
        }
        markers = {(name, is_system) for name, is_system in markers if Path(name).is_file()}
        # Where a line stands matters only to a debugger.
        if not any(flag.startswith("-g") for flag in self._project.flags):
            output = re.sub(rb"\n+", b"\n", _LINE_MARKER.sub(b"", output))
        return Preprocessed(
            digest(self.identity(), output),
            sorted({name for name, _ in markers}),
            sorted({name for name, is_system in markers if not is_system}),
        )

    def link(self) -> bytes:
        """Compile all sources into one shared library."""
        with tempfile.TemporaryDirectory(dir=cache_dir()) as folder:
            library = Path(folder, "plugin.so")
            if said := self._run("-shared", "-o", str(library)).stderr:
                warnings.warn(f"The compiler said:\n{said.decode(errors='replace')}", stacklevel=4)
            return library.read_bytes()

    def _run(self, *step: str) -> "subprocess.CompletedProcess[bytes]":
        project = self._project
        includes = [f"-I{folder}" for folder in project.include_dirs]
        command = [*self._command, *_FLAGS, *includes, "-isystem", str(include_dir()), *step]
        command += ["-x", "c++", *project.sources, "-x", "none", *project.flags]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode != 0:
            raise RuntimeError(
                f"Compiling {', '.join(project.sources)} failed:\n"
                f"{done.stderr.decode(errors='replace')}\nThe command was: {shlex.join(command)}"
            )
        return done


def _unescape(literal: bytes) -> str:
    return os.fsdecode(literal.decode("unicode_escape").encode("latin-1"))
