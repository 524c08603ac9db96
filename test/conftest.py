import os
from pathlib import Path

import pytest

from crossview_core.errors import InputError
from crossview_lab.simulation.renderer import Renderer

SHARED = Path(os.environ.get("CROSSVIEW_TEST_DATA", Path(__file__).parents[2] / "shared"))

# Two workers share the machine, each with its own child processes.
os.environ["OMP_NUM_THREADS"] = "1"
# All ROS traffic of the tests stays on this machine, in a domain of their own.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(
    30 + 2 * (os.getppid() % 30) + (os.environ.get("PYTEST_XDIST_WORKER") == "gw1")
)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--rebaseline", action="store_true", help="write test/accuracy.json anew")


@pytest.fixture
def real_data():
    if not (SHARED / "real").is_dir():
        pytest.skip("the real test sets are not part of the project; see docs/figures.md")
    return SHARED / "real"


@pytest.fixture
def opengl():
    try:
        Renderer.shared()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def assets():
    if not (SHARED / "assets").is_dir():
        pytest.skip("the avatars and textures are not part of the project; see docs/simulator.md")
    return SHARED / "assets"
