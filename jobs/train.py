"""python jobs/train.py --data eicu --window-hours 24 --folds 5

The same as `clinray train`; add --help for the options.
"""

import sys

from clinray.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
