"""`python -m ctaseg`, which is also what `torchrun -m ctaseg` starts."""

import sys

from ctaseg.cli.app import main

sys.exit(main())
