import os
import sys

# Tests run side by side, each on one thread. Kernels and C++ programs inherit this.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from torchbook import cpp
from torchbook.lab import course
from torchbook.lab.cpp import foundation
from torchbook.lab.practice import progress

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
course.use(course.BOOK)


def pytest_addoption(parser):
    parser.addoption("--python-only", action="store_true", help="skip a test that builds C++")


def pytest_configure(config):
    if config.getoption("--python-only"):
        foundation.prepare = lambda *arguments: pytest.skip("it builds C++")


@pytest.fixture(autouse=True)
def the_book_again():
    """A command makes its course the current one, which drops the modules that tests imported."""
    imported = {name: m for name, m in sys.modules.items() if name.startswith("torchbook.lessons")}
    yield
    course.use(course.BOOK)
    sys.modules.update(imported)


@pytest.fixture
def workbook(tmp_path, monkeypatch):
    """An empty learner's folder, as the current directory."""
    (tmp_path / progress.FOLDER).mkdir()
    monkeypatch.chdir(tmp_path)
    progress.home.cache_clear()
    yield tmp_path
    progress.home.cache_clear()


@pytest.fixture(scope="session")
def warm_cache():
    """The one-off C++ build, done before anything whose output is compared."""
    cpp.prepare()
