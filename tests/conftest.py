import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def open_data():
    """The folder of open data sets, which are not part of the repository."""
    folder = os.environ.get("CLINRAY_TEST_DATA")
    if not folder:
        pytest.skip("CLINRAY_TEST_DATA does not name the folder of open data sets")
    return Path(folder).resolve()
