"""One module per job, with the Ray and MLflow plumbing that they share.

Importing this package switches off the libraries' own calls to outside addresses. They read these variables when they
are imported, so this is the one place that is sure to come first.
"""

import gc
import os

QUIET = {
    "DO_NOT_TRACK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a stray call would start a Ray that has none of these guards
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # Ray may still post one report, to say that they are off.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, Ray would upload the working folder, data and all
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_TRAIN_ENABLE_STATE_ACTOR_RECONCILIATION": "0",  # needs the dashboard
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.25",  # a worker waits this long after each checkpoint
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Ray's would take Ctrl-C as the end of the search, and go on to the results.
}
os.environ.update(QUIET)
gc.set_threshold(50_000)  # At the default of 700, collecting takes a fifth of the time of importing those libraries.

USERS_HOME = "CLINRAY_USERS_HOME"
EMBEDDED = not os.environ.get("RAY_ADDRESS") or os.environ["RAY_ADDRESS"] == "local"
if EMBEDDED:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Despite its name, this means loopback only on Linux too.
    os.environ["RAY_AUTH_MODE"] = "token"  # keeps out other users of this machine
    os.environ["RAY_AUTH_TOKEN"] = os.urandom(32).hex()
