from functools import partial
from types import SimpleNamespace

import pytest
import web_package


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    return SimpleNamespace(folder=folder, dist=web_package.install(folder))


@pytest.fixture
def js(program, package):
    return partial(web_package.run, package.folder, node=program("node"))
