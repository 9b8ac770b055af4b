"""python jobs/predict.py --model runs/NAME/model --data new-stays

The same as `clinray predict`; add --help for the options.
"""

import sys

from clinray.cli import main

if __name__ == "__main__":
    sys.exit(main(["predict", *sys.argv[1:]]))
