import pytest
from checkpoints_cpp.cpp_server import Server


@pytest.fixture(scope="module")
def cpp(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    server.close()
