"""Print what a C++ build needs to find the installed Hornbeam."""

import argparse

from ._paths import cmake_dir, include_dir


def main() -> None:
    """Print the compiler flag or the folder that the command line asks for."""
    parser = argparse.ArgumentParser(prog="python -m hornbeam", description=__doc__)
    wanted = parser.add_mutually_exclusive_group(required=True)
    wanted.add_argument("--includes", action="store_true", help="the compiler's -I flag")
    wanted.add_argument("--cmakedir", action="store_true", help="the value for hornbeam_DIR")
    print(f"-I{include_dir()}" if parser.parse_args().includes else cmake_dir())


if __name__ == "__main__":
    main()
