"""`python -m pyshmem`."""

import sys

from pyshmem.cli import main

sys.exit(main())
