"""R's ranger behind the few scikit-learn methods that compare.py calls."""

import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import Self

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


class RangerForest:
    """Fully grown trees, in an R process. Only the first call with an array pays to send it."""

    def __init__(
        self,
        *,
        is_classification: bool,
        n_estimators: int,
        max_features: int,
        min_samples_leaf: int,
        n_jobs: int,
        random_state: int,
    ) -> None:
        self.is_classification = is_classification
        self.threads = f"num.threads = {n_jobs}"
        # ranger takes a seed of 0 for none.
        self.settings = (
            f"num.trees = {n_estimators}, mtry = {max_features}, seed = {random_state + 1}, "
            f"min.node.size = {min_samples_leaf}, classification = {str(is_classification).upper()}"
        )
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

    def fit(self, X: NDArray, y: NDArray) -> Self:
        data = f"x = {self._name(X)}, y = c({self._name(y)})"
        quiet = "oob.error = FALSE, verbose = FALSE"
        self._ask(f"model <- ranger::ranger({data}, {self.settings}, {self.threads}, {quiet}); 0")
        return self

    def predict(self, X: NDArray) -> NDArray:
        predictions = f"predict(model, {self._name(X)}, {self.threads})$predictions"
        self._ask(f'writeBin(as.double({predictions}), "numbers"); 0')
        numbers = np.fromfile(Path(self.folder.name, "numbers"))
        return numbers.astype(np.int64) if self.is_classification else numbers

    def count_nodes(self) -> int:
        return int(self._ask("sum(lengths(model$forest$split.varIDs))"))

    def _name(self, array: NDArray) -> str:
        name = f"array{id(array)}"
        if id(array) not in self.sent:
            self.sent[id(array)] = array
            array.T.astype(np.float64).tofile(Path(self.folder.name, "numbers"))
            matrix = f'matrix(readBin("numbers", "double", {array.size}), {len(array)})'
            self._ask(f'{name} <- {matrix}; colnames({name}) <- paste0("x", 1:ncol({name})); 0')
        return name

    def _ask(self, code: str) -> str:
        print(code, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"R stopped at: {code}")
        return answer
