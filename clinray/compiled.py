"""Where compiled loops are kept. numba refuses to load a cached function if it has no folder to write to."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path


def ensure_cache() -> None:
    """With a read-only install and no home of its own, as in many containers, a process keeps them until it ends."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111  It never raises.
    nearest = next((folder for folder in (home, *home.parents) if os.access(folder, os.F_OK)), home)
    if os.environ.get("NUMBA_CACHE_DIR") or any(
        os.access(folder, os.W_OK) for folder in (Path(__file__).parent, nearest)
    ):
        return
    os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="clinray-compiled-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()
