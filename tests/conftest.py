from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--shared", type=Path, help="folder of reference results and real datasets")


@pytest.fixture(scope="session")
def shared(request):
    """The folder of outside data. Tests that need it are skipped without `--shared=PATH`."""
    folder = request.config.getoption("--shared")
    if folder is None:
        pytest.skip("needs --shared=PATH")
    return folder.resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "shared" in getattr(item, "fixturenames", ()):
            item.add_marker("outside")
