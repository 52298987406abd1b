"""Compiles a project, unless the cache knows the result."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .cache import cache_dir, digest, fetch, private_folder, store
from .compiler import Compiler, Project


@dataclass(frozen=True)
class Build:
    """A library, with the user's own sources and headers that it was made of."""

    code: bytes
    project: Project
    files: dict[str, bytes]

    def repeated(self) -> Self:
        """Build the same files again, on a machine that need not have them."""
        root = cache_dir() / digest(self.project, self.files)

        def moved(path: str) -> str:
            return f"{root}/{Path(path).absolute().relative_to('/')}"

        for path, content in self.files.items():
            store(Path(moved(path)), content)
        sources = tuple(map(moved, self.project.sources))
        include_dirs = tuple(map(moved, self.project.include_dirs))
        for folder in include_dirs:
            private_folder(Path(folder))
        return self.of(Project(sources, include_dirs, self.project.flags))

    @classmethod
    def of(cls, project: Project) -> Self:
        """Look the project up by its files, then by its preprocessed code, and else compile it."""
        cache = cache_dir()
        compiler = Compiler(project)
        receipt_path = cache / f"{digest(compiler.identity(), project)}.json"
        if stored := fetch(receipt_path):
            receipt = json.loads(stored)
            code = fetch(cache / receipt["library"])
            if code and _digest_files(receipt["files"]) == receipt["digest"]:
                return cls(code, project, _read(receipt["own_files"]))

        seen = compiler.preprocess()
        library = cache / f"{seen.key}.built"
        receipt = {
            "library": library.name,
            "files": seen.files,
            "own_files": seen.own_files,
            "digest": _digest_files(seen.files),
        }
        files = _read(seen.own_files)
        code = fetch(library) or compiler.link()
        # If a file was saved meanwhile, the library may not be what its key says.
        if compiler.preprocess() == seen:
            store(library, code)
            store(receipt_path, json.dumps(receipt).encode())
        return cls(code, project, files)


def _read(paths: list[str]) -> dict[str, bytes]:
    return {path: Path(path).read_bytes() for path in paths if Path(path).is_file()}


def _digest_files(paths: list[str]) -> str:
    return digest(_read(paths))
