"""What a broker holds for a source: its subscriptions and, with a journal, its waiting messages."""

import contextlib
from collections.abc import Sequence
from datetime import timedelta
from zlib import crc32

from stream_seg.adapters.extras import needs
from stream_seg.adapters.live.backlog import Backlog, leave_marker
from stream_seg.adapters.live.broker import Topic
from stream_seg.adapters.live.connection import (
    FIRST_FAILURE,
    NEVER_EXPIRES,
    Connection,
    Lost,
    keeps_clients_apart,
    objection,
)
from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.links import Refused
from stream_seg.adapters.live.redial import Redial
from stream_seg.live.protocols import Break, Doubt

with needs("mqtt"):
    import mqtt5
    from mqtt5 import SubAckReasonCode

MOST_FILTERS = 8
"""In one packet. AWS IoT takes no more."""


class Session:
    """For each connection: `prepare`, connect, `resume`, and at each SUBACK `confirm`."""

    def __init__(
        self, redial: Redial, topic: str, pens: Sequence[str], journal: SqliteJournal | None
    ) -> None:
        self._redial = redial
        self._journal = journal
        self.client_id = redial.broker.client_id_for("watch")
        if journal is not None:
            self.client_id = redial.broker.client_id or f"stream-seg-{journal.name}"
        self.marker_topic = f"stream-seg/marker/{crc32(self.client_id.encode()):08x}"
        self.filters = Topic(topic).filters([*pens])
        # Filters of earlier runs, each with its template: the session may still hold their ink.
        self._former: dict[str, str] = (journal and journal.fact("subscriptions")) or {}
        self._subscriptions = self._former | dict.fromkeys(self.filters, topic)
        self.topics = [*map(Topic, dict.fromkeys([topic, *self._former.values()]))]
        self._has_begun = bool(self._former)
        self._marker: bytes | None = None
        self._unconfirmed: list[str] = []
        self._may_be_renamed = bool(redial.broker.username or redial.broker.tls)

    async def prepare(self) -> None:
        if self._journal is None:
            return
        broker, sender = self._redial.broker, f"{self.client_id}-marker"
        is_apart = True
        with contextlib.suppress(Lost, Refused):
            if self._may_be_renamed:
                is_apart = await keeps_clients_apart(broker, sender)
                self._may_be_renamed = False
        if not is_apart:
            raise Refused(
                "it gives all our connections one client id, so each would end the others and "
                "ink would be lost; turn off use_username_as_clientid, or its like"
            )
        self._marker = await leave_marker(broker, sender, self.marker_topic)

    def resume(self, connection: Connection) -> tuple[Backlog, Break]:
        """Subscribe, and say what may have been lost in our absence."""
        is_kept, awaited = connection.terms.session_present, None
        if (journal := self._journal) is not None:
            journal.set_fact("subscriptions", self._subscriptions)
            if not is_kept:
                journal.set_fact("marker", None)
            if self._marker is not None and journal.fact("marker") == self.marker_topic:
                awaited = self.marker_topic, self._marker
            if (seconds := connection.terms.session_expiry_interval) not in (None, NEVER_EXPIRES):
                self._redial.warn_once(
                    f"it keeps our session for only {timedelta(seconds=seconds or 0)}; "
                    "ink that is sent in a longer absence will be lost"
                )
        self._unconfirmed = self.filters + [self.marker_topic] * bool(self._marker)
        self._subscribe(connection)
        absence = Break(Doubt.SOME)
        if self._has_begun and not is_kept:
            cause = "has lost our session, and any samples in it"
            if journal is None:
                cause = "keeps nothing for a watcher that is not connected"
            absence = Break(Doubt.GRAVE, f"{self._redial.broker} {cause}")
        return Backlog(connection, is_kept, awaited), absence

    def _subscribe(self, connection: Connection) -> None:
        connection.expect(bool(self._unconfirmed))
        if names := self._unconfirmed[:MOST_FILTERS]:
            connection.send(mqtt5.SubscribePacket(1, [*map(_new_messages, names)]))

    def confirm(self, connection: Connection, codes: list[SubAckReasonCode]) -> bool:
        """Whether that was the last of the subscriptions."""
        for name, code in zip(self._unconfirmed, codes, strict=False):
            if name == self.marker_topic and self._journal is not None:
                is_granted = code == SubAckReasonCode.GRANTED_QOS_AT_LEAST_ONCE
                self._journal.set_fact("marker", name if is_granted else None)
            elif code.value >= FIRST_FAILURE:
                raise Refused(objection(f"refused the subscription to {name}", code))
            elif code == SubAckReasonCode.GRANTED_QOS_AT_MOST_ONCE:
                self._redial.warn_once("it sends only at QoS 0, so a crash or outage will lose ink")
        del self._unconfirmed[:MOST_FILTERS]
        self._subscribe(connection)
        if self._unconfirmed:
            return False
        dropped = [name for name in self._former if name not in self.filters]
        for first in range(0, len(dropped), MOST_FILTERS):
            connection.send(mqtt5.UnsubscribePacket(2 + first, dropped[first:][:MOST_FILTERS]))
        self._has_begun = True
        return True


def _new_messages(name: str) -> mqtt5.TopicFilter:
    """A retained message is old ink, which would come again with every connection."""
    return mqtt5.TopicFilter(
        name,
        max_qos=mqtt5.QoS.AT_LEAST_ONCE,
        retain_as_published=False,
        retain_handling=mqtt5.RetainHandling.SEND_NEVER,
    )
