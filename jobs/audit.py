"""python jobs/audit.py --data charts --summaries drafts.jsonl

The same as `clinray audit`; add --help for the options.
"""

import sys

from clinray.cli import main

if __name__ == "__main__":
    sys.exit(main(["audit", *sys.argv[1:]]))
