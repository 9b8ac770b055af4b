"""Each worker of an embedded Ray imports this first. A runtime environment would cost every one a second start."""

import os

from clinray.pipelines import USERS_HOME

if home := os.environ.get(USERS_HOME):  # Ray itself was started with another.
    os.environ["HOME"] = home
