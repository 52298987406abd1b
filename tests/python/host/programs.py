"""Runs the trials that could end or hang an interpreter in one of their own."""

import os
import subprocess
import sys


def output_of(program, *arguments, **variables):
    """Run a file, which must end in good order and without a complaint."""
    environment = os.environ | variables | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, program, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
