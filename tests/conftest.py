import os
import signal
from pathlib import Path

import pytest

import sculpt
from sculpt.gpu import device

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with Ctrl-C ignored.


@pytest.fixture(scope="session")
def data():
    """The folder of real terrain files. They are not part of the project, so these tests skip without it."""
    folder = os.environ.get("SCULPT_TEST_DATA")
    if not folder:
        pytest.skip("SCULPT_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def host(monkeypatch):
    """A host program's own device, with the default features."""
    monkeypatch.setattr(device, "_current", device.current())
    own = device.current().device.adapter.request_device_sync()
    sculpt.use_device(own)
    return own
