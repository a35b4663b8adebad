import pytest

from wadai.read.streams import feed, files


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(feed, "_FIRST_WAIT", 0.01)
    monkeypatch.setattr(files, "_LOOK_SECONDS", 0.005)
    monkeypatch.delenv("WADAI_TOKEN_127_0_0_1", raising=False)
