"""Each test runs in a folder of its own, and none touches the user's cache."""

import os

import pytest

os.environ["COTAN_CACHE_DIR"] = ""
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_ENABLE_X64"] = "1"

# These need PyTorch, so they run only when named, as by `make test-torch`.
collect_ignore = ["test_nn.py", "test_published_models.py"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
