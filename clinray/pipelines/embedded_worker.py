"""Each worker of an embedded Ray imports this first. A runtime environment would cost every one a second start."""

import os

from clinray.pipelines import USERS_HOME

os.environ["HOME"] = os.environ[USERS_HOME]  # Ray itself was started with another.
