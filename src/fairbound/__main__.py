"""`python -m fairbound` is the `fairbound` command."""

import sys

from fairbound.cli import main

if __name__ == "__main__":
    sys.exit(main())
