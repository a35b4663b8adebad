import pytest

from wadai.live import notifying, parameters
from wadai.read.streams import feed, files


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """Look often, and leave the folder's update to the end of a watch."""
    monkeypatch.setattr(parameters, "TICK", 0.05)
    monkeypatch.setattr(parameters, "SHORTEST_REST", 1e9)
    monkeypatch.setattr(parameters, "UNHURRIED_REST", 1e9)
    monkeypatch.setattr(notifying, "FIRST_WAIT", 0.01)
    monkeypatch.setattr(feed, "_FIRST_WAIT", 0.01)
    monkeypatch.setattr(files, "_LOOK_SECONDS", 0.02)
