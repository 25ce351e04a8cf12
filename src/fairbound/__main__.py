"""`python -m fairbound` is the `fairbound` command."""

import sys

from fairbound.cli import process

if __name__ == "__main__":
    sys.exit(process())
