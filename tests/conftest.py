import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real terrain files. They are not part of the project, so these tests skip without it."""
    folder = os.environ.get("SCULPT_TEST_DATA")
    if not folder:
        pytest.skip("SCULPT_TEST_DATA is not set")
    return Path(folder)
