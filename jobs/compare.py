"""python jobs/compare.py --data eicu --models tm-hgnn,textcnn --seeds 3

The same as `clinray compare`; add --help for the options.
"""

import sys

from clinray.cli import main

if __name__ == "__main__":
    sys.exit(main(["compare", *sys.argv[1:]]))
