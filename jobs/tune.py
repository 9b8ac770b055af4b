"""python jobs/tune.py --data eicu --space tm-hgnn --trials 20

The same as `clinray tune`; add --help for the options.
"""

import sys

from clinray.cli import main

if __name__ == "__main__":
    sys.exit(main(["tune", *sys.argv[1:]]))
