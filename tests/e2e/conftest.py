"""The fixtures of every end-to-end test. MUSTER_BINARY names the program to test."""

import os
import pkgutil

import pytest

from tests.e2e import fixtures
from tests.e2e.harness import Muster, need
from tests.kit.mpis import MPIS
from tests.kit.paths import muster_binary
from tests.kit.sandbox import Sandbox, take_private_shared_memory


def pytest_configure(config):
    for module in pkgutil.iter_modules(fixtures.__path__, f"{fixtures.__name__}."):
        config.pluginmanager.import_plugin(module.name)


@pytest.fixture(scope="session", autouse=True)
def alone_in_shared_memory():
    """Whether a new file in /dev/shm can be blamed on the test that is running."""
    return take_private_shared_memory() or "PYTEST_XDIST_WORKER" not in os.environ


@pytest.fixture
def sandbox(alone_in_shared_memory):
    """Fails the test if it leaves a process, a file or a sanitizer's report."""
    box = Sandbox(watch_shared_memory=alone_in_shared_memory)
    yield box
    if faults := box.close():
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.fixture
def muster(sandbox):
    return Muster(muster_binary("dev", "release"), sandbox)


@pytest.fixture(params=list(MPIS))
def mpi(request):
    """Each MPI in turn; see with_mpis."""
    chosen = MPIS[request.param]
    need(chosen.installed, chosen.title)
    return chosen
