import http.server
import json
import threading
from fnmatch import fnmatch

import pytest

pytest.register_assert_rewrite("support", "service")

from receiver import Receiver  # noqa: E402
from service import Daemon  # noqa: E402
from support import BUILD, prices, store  # noqa: E402

# Where the programs parse what others wrote, or the daemon's objects come and go. Elsewhere a test
# asks for the sanitizers by its own mark.
SANITIZED = [
    "compatibility/test_*.py::*",
    "config/*",
    "daemon/test_api.py::*",
    "daemon/test_baskets.py::*",
    "daemon/test_notices.py::*",
    "daemon/test_supervision.py::*",
    "data/test_databases.py::*",
    "data/test_formats.py::*",
    "data/test_import.py::*",
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_listed = any(fnmatch(item.nodeid, f"tests/{pattern}") for pattern in SANITIZED)
        if is_listed or item.get_closest_marker("threaded"):
            item.add_marker(pytest.mark.sanitized)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def market():
    frame = prices()
    store(frame)
    return frame


@pytest.fixture
def daemon(market):
    """With the job fx, and not yet started. It must stop cleanly."""
    daemon = Daemon()
    daemon.add_job()
    yield daemon
    if daemon.process:
        daemon.stop()
    daemon.folder.cleanup()


@pytest.fixture
def by_url(monkeypatch):
    """The option that has tftd post its notices to a Receiver."""
    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"--set=notify.url=http://127.0.0.1:{server.server_port}/hook/SECRET"
        server.shutdown()


@pytest.fixture
def by_command():
    return "--set=notify.command=" + json.dumps(["sh", "-c", "{ cat; echo; } >> notices"])


@pytest.fixture
def emulated(monkeypatch, tmp_path):
    module = BUILD / "lib/tft-cuda-emulated.so"
    if not module.exists():
        pytest.skip("the emulator needs the CUDA toolkit and cuDNN, on x86-64")
    monkeypatch.setenv("TFT_CUDA_MODULE", str(module))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))  # for what is learnt of the card
