"""Sending alerts through Apprise. An address holds a token, so none is ever shown or stored."""

import queue
import re
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from wadai.core.errors import WadaiError
from wadai.live.alerts import Alert, AlertLog
from wadai.live.files import OWN, replace_file
from wadai.report.language import Say

FIRST_WAIT, LONGEST_WAIT, PATIENCE, PARTING = 1.0, 60.0, 3600.0, 15.0  # seconds
# Services differ in what they take for a mention or for markup, so each sign gets a lookalike.
_HARMLESS = str.maketrans("@<>&*_~`|[]\\", "＠‹›＆∗＿∼ˋ∣［］＼")


def message(alert: Alert, language: str = "en") -> tuple[str, str]:
    """Return a title and a body in which nothing that people wrote can act."""
    say, (title, size) = Say(language), alert.summary(language)
    title, *lines = (
        "".join(filter(str.isprintable, text)).translate(_HARMLESS)
        for text in (title, f"“{alert.headline}”", say("Words: {words}", words=alert.words), size)
    )
    if alert.url and re.match("https?://", alert.url):
        lines.append(quote(alert.url, safe=":/?=%"))
    return title, "\n".join(lines)


def open_services(addresses: Sequence[str]) -> list[Any]:
    if not addresses:
        return []
    try:
        import apprise
    except ImportError:
        raise WadaiError('--notify needs Apprise; run: pip install "wadai[notify]"') from None
    services = [apprise.Apprise() for _ in addresses]
    for number, (service, address) in enumerate(zip(services, addresses, strict=True), 1):
        if not service.add(address):
            raise WadaiError(
                f"Address {number} of --notify is not one that Apprise knows; give one such as "
                "slack://TOKEN/CHANNEL or mailto://USER:PASSWORD@HOST."
            )
    return services


class Notifier:
    """Sends to one service in a thread, in order, and remembers how far it has come."""

    def __init__(
        self, service: Any, number: int, folder: Path, language: str, say: Callable[[str], None]
    ) -> None:
        self._language = language
        self._service, self._say, self._log = service, say, AlertLog(folder)
        self._name, self._sent = f"Address {number} of --notify", _mark(folder, number)
        self._waiting: queue.SimpleQueue[Alert | None] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        """Begin with what an earlier watch had not sent."""
        if not self._sent.exists():
            replace_file(self._sent, b"%d" % max((alert.alert for alert in self._log), default=0))
        sent = int(self._sent.read_bytes())
        for alert in self._log:
            if alert.alert > sent:
                self.send(alert)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        """Wait for as long as alerts go out."""
        self._waiting.put(None)
        left = None
        while self._thread.is_alive() and left != (left := self._waiting.qsize()):
            self._thread.join(PARTING)
        if self._thread.is_alive():
            self._say(f"{self._name} has not had every alert; the next watch will send the rest.")
        self._stopped.set()

    def send(self, alert: Alert) -> None:
        self._waiting.put(alert)

    def _run(self) -> None:
        failing_since = None
        while alert := self._waiting.get():
            wait = FIRST_WAIT
            while not self._deliver(alert):
                if failing_since is None:
                    failing_since = time.monotonic()
                    self._say(f"{self._name} did not take an alert; trying again.")
                if time.monotonic() - failing_since > PATIENCE:
                    self._say(
                        f"{self._name} still takes nothing, so alert {alert.alert} is not sent."
                    )
                    break
                if self._stopped.wait(wait):
                    return
                wait = min(2 * wait, LONGEST_WAIT)
            else:
                failing_since = None
            if self._stopped.is_set():
                return
            replace_file(self._sent, b"%d" % alert.alert)

    def _deliver(self, alert: Alert) -> bool:
        title, body = message(alert, self._language)
        return bool(self._service.notify(title=title, body=body, body_format="text"))


def forget_others(folder: Path, n_services: int) -> None:
    """A service that this watch does not have is not owed its alerts."""
    own = {_mark(folder, number + 1) for number in range(n_services)}
    for path in {*(folder / OWN).glob("sent-*")} - own:
        path.unlink()


def _mark(folder: Path, number: int) -> Path:
    return folder / OWN / f"sent-{number}"
