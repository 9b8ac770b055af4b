"""python jobs/prepare.py --data mimic-iii --out cohort

The same as `clinray prepare`; add --help for the options.
"""

import sys

from clinray.cli import main

if __name__ == "__main__":
    sys.exit(main(["prepare", *sys.argv[1:]]))
