"""python jobs/provenance.py --data mimic-iii

The same as `clinray provenance`; add --help for the options.
"""

import sys

from clinray.cli import main

if __name__ == "__main__":
    sys.exit(main(["provenance", *sys.argv[1:]]))
