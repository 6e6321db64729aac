import os
from pathlib import Path

import pytest

SLOW_DIRECTORIES = [
    Path(__file__).parent / name for name in ("integration", "parity", "statistical")
]


def pytest_configure(config):
    # A few tests take far longer than the rest. In `addopts` this would disable pytest-benchmark.
    if config.getoption("dist", None) == "load":
        config.option.dist = "worksteal"
        # Workers inherit this. Idle BLAS threads spin, and take the cores from other workers.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The tests start over a hundred interpreters, each of which would compile the package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Users' output is buffered, which changes the order of what a subprocess prints.
    os.environ.pop("PYTHONUNBUFFERED", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(map(item.path.is_relative_to, SLOW_DIRECTORIES)):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(params=["numpy", "julia"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def data():
    """The directory of public data sets, which are not part of the project."""
    directory = os.environ.get("PYBANDIT_TEST_DATA")
    if not directory:
        pytest.skip("PYBANDIT_TEST_DATA is not set")
    return Path(directory)
