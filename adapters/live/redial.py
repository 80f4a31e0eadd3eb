"""The habit of connecting again."""

import asyncio
import contextlib
import logging
import random
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from stream_seg.adapters.live.broker import Broker
from stream_seg.adapters.live.connection import Connection, LoginRefused, Lost, connect
from stream_seg.adapters.live.links import Refused

FIRST_RETRY, LONGEST_RETRY = 0.1, 5.0
"""Seconds between attempts to connect, doubling from the one to the other."""

_log = logging.getLogger("stream_seg")


class Redial:
    """Use it as `while True: async with redial.attempt(), redial.connected(id) as connection`."""

    def __init__(self, broker: Broker, role: str, wait_for_broker: bool = True) -> None:
        self.broker = broker
        self._role = role
        self._wait_for_broker = wait_for_broker
        self._delay = FIRST_RETRY
        self._has_connected = False
        self._reported: str | None = None
        self._warned: set[str] = set()

    @contextlib.asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        """A loss ends it with a pause, and a refusal with ConnectionError.

        A login that has worked before is tried again, since a broker may be half awake.
        """
        began = time.monotonic()
        try:
            yield
        except (Lost, LoginRefused) as error:
            if not self._has_connected and not (self._wait_for_broker and isinstance(error, Lost)):
                raise ConnectionError(f"{self.broker}: {error}") from None
            if self._reported != str(error):
                self._reported = str(error)
                _log.warning(
                    "%s: no connection for %s, retrying: %s", self.broker, self._role, error
                )
        except Refused as error:
            raise ConnectionError(f"{self.broker}: {error}") from None
        if time.monotonic() - began > LONGEST_RETRY:
            self._delay = FIRST_RETRY
        await asyncio.sleep(self._delay * random.uniform(0.5, 1))  # listeners do not come at once
        self._delay = min(2 * self._delay, LONGEST_RETRY)

    @contextlib.asynccontextmanager
    async def connected(self, client_id: str, lasting: bool = False) -> AsyncIterator[Connection]:
        async with await connect(self.broker, client_id, lasting=lasting) as connection:
            if self._reported is not None:
                _log.info("%s: connected for %s", self.broker, self._role)
            self._has_connected, self._reported = True, None
            if connection.version == "5":  # so a broker that is restarting is not taken for old
                self.broker = replace(self.broker, version="5")
            yield connection

    def warn_once(self, news: str) -> None:
        if news not in self._warned:
            self._warned.add(news)
            _log.warning("%s: %s", self.broker, news)
