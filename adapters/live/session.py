"""What a broker holds for a source: its subscriptions and, with a journal, its waiting messages."""

from collections.abc import Sequence
from datetime import timedelta
from zlib import crc32

from stream_seg.adapters.extras import needs
from stream_seg.adapters.live.backlog import Backlog, leave_marker
from stream_seg.adapters.live.broker import Topic
from stream_seg.adapters.live.connection import FIRST_FAILURE, NEVER_EXPIRES, Connection, objection
from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.redial import Redial
from stream_seg.live.protocols import Break, Doubt

with needs("mqtt"):
    import mqtt5
    from mqtt5 import SubAckReasonCode


class Session:
    """For each connection: `prepare`, connect, `resume`, and at the SUBACK `confirm`."""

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

    async def prepare(self) -> None:
        if self._journal is not None:
            sender = f"{self.client_id}-marker"
            self._marker = await leave_marker(self._redial.broker, sender, self.marker_topic)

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
        names = [*self.filters, self.marker_topic] if self._marker else self.filters
        connection.send(mqtt5.SubscribePacket(1, [*map(_new_messages, names)]))
        absence = Break(Doubt.SOME)
        if self._has_begun and not is_kept:
            cause = "has lost our session, and any samples in it"
            if journal is None:
                cause = "keeps nothing for a watcher that is not connected"
            absence = Break(Doubt.GRAVE, f"{self._redial.broker} {cause}")
        return Backlog(connection, is_kept, awaited), absence

    def confirm(self, connection: Connection, codes: list[SubAckReasonCode]) -> None:
        for name, code in zip(self.filters, codes, strict=False):
            if code.value >= FIRST_FAILURE:
                refusal = objection(f"refused the subscription to {name}", code)
                raise ConnectionError(f"{self._redial.broker}: {refusal}")
            if code == SubAckReasonCode.GRANTED_QOS_AT_MOST_ONCE:
                self._redial.warn_once("it sends only at QoS 0, so a crash or outage will lose ink")
        if self._journal is not None and self._marker is not None:
            is_granted = codes[-1] == SubAckReasonCode.GRANTED_QOS_AT_LEAST_ONCE
            self._journal.set_fact("marker", self.marker_topic if is_granted else None)
        if dropped := [name for name in self._former if name not in self.filters]:
            connection.send(mqtt5.UnsubscribePacket(2, dropped))
        self._has_begun = True


def _new_messages(name: str) -> mqtt5.TopicFilter:
    """A retained message is old ink, which would come again with every connection."""
    return mqtt5.TopicFilter(
        name,
        max_qos=mqtt5.QoS.AT_LEAST_ONCE,
        retain_as_published=False,
        retain_handling=mqtt5.RetainHandling.SEND_NEVER,
    )
