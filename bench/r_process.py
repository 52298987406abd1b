"""An R process that takes NumPy arrays and gives numbers back."""

import subprocess
import tempfile
import weakref
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Evaluates each line of its input, and answers with one line.
SERVER = """
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  cat(eval(parse(text = line)), "\\n")
  flush(stdout())
}
"""


class RProcess:
    """Only the first use of an array pays to send it."""

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.sent: dict[int, NDArray] = {}
        Path(self.folder.name, "server.R").write_text(SERVER)
        self.process = subprocess.Popen(
            ["Rscript", "server.R"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.folder.name,
        )
        weakref.finalize(self, self.process.communicate)

    def numbers(self, code: str) -> NDArray:
        self.ask(f'writeBin(as.double({code}), "numbers"); 0')
        return np.fromfile(Path(self.folder.name, "numbers"))

    def name(self, array: NDArray) -> str:
        """Name the array as a matrix in R."""
        name = f"array{id(array)}"
        if id(array) not in self.sent:
            self.sent[id(array)] = array
            array.T.astype(np.float64).tofile(Path(self.folder.name, "numbers"))
            matrix = f'matrix(readBin("numbers", "double", {array.size}), {len(array)})'
            self.ask(f'{name} <- {matrix}; colnames({name}) <- paste0("x", 1:ncol({name})); 0')
        return name

    def ask(self, code: str) -> str:
        print(code, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"R stopped at: {code}")
        return answer
