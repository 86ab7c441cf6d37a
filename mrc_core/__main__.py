"""`python -m mrc_core` is the `mrc` command."""

import sys

from mrc_core.cli import main

if __name__ == "__main__":
    sys.exit(main())
