"""The `tenon` command of the wheel. It stands outside the package, so as not to import pyarrow."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "tenon", "bin", "tenon")
    os.execv(program, ["tenon", *sys.argv[1:]])
