"""A broker's bytes as the packets of `mqtt5`, and back, in MQTT 5 or 3.1.1.

That library speaks only version 5. Version 3.1.1 lays out the same packets without their
properties, so the few that a client needs are translated here (its sections 3.1 to 3.14).
"""

from typing import Any, NamedTuple

from stream_seg.adapters.extras import needs
from stream_seg.live.samples import MAX_MESSAGE_BYTES

with needs("mqtt"):
    import mqtt5
    from mqtt5 import ConnAckReasonCode, DisconnectReasonCode, QoS

MAX_PACKET_BYTES = 2 * MAX_MESSAGE_BYTES
"""The rest of a longer packet is passed over. What is kept is still refused for its size."""

_CONNECT, _CONNACK, _PUBLISH, _PUBACK = 1, 2, 3, 4
_SUBSCRIBE, _SUBACK, _UNSUBSCRIBE, _UNSUBACK = 8, 9, 10, 11
_OLD_REFUSALS = {
    0: ConnAckReasonCode.SUCCESS,
    1: ConnAckReasonCode.UNSUPPORTED_PROTOCOL_VERSION,
    2: ConnAckReasonCode.CLIENT_ID_NOT_VALID,
    3: ConnAckReasonCode.SERVER_UNAVAILABLE,
    4: ConnAckReasonCode.BAD_USER_NAME_OR_PASSWORD,
    5: ConnAckReasonCode.NOT_AUTHORIZED,
}

Packet = Any
"""One of the packet classes of `mqtt5`."""


class OddAnswer(NamedTuple):
    """A PUBACK with a reason that the specification keeps for other packets, as mosquitto sends."""

    packet_id: int
    reason_code: DisconnectReasonCode
    reason_str: None = None


class Codec:
    """For one connection. Bytes that are no MQTT raise ValueError."""

    def __init__(self, version: str) -> None:
        self._is_old = version != "5"
        self._partial = b""
        self._to_skip = 0

    def read(self, chunk: bytes) -> list[Packet]:
        """The packets that this chunk completes."""
        data, at, packets = memoryview(self._partial + chunk), self._to_skip, []
        while at < len(data):
            try:
                size, body = _variable_integer(data, at + 1)
            except IndexError:
                break
            end = body + min(size, MAX_PACKET_BYTES)
            if end > len(data):
                break
            try:
                packets.append(self._packet(data[at:end], body - at))
            except IndexError:
                raise ValueError("a packet is cut short") from None
            at = body + size
        self._partial, self._to_skip = bytes(data[at:]), max(0, at - len(data))
        return packets

    def _packet(self, whole: memoryview, body: int) -> Packet:
        kind = whole[0] >> 4
        # A broker that knows only 3.1.1 says so in 3.1.1.
        if kind == _CONNACK and len(whole) == body + 2:
            code = _OLD_REFUSALS.get(whole[-1]) or ConnAckReasonCode(whole[-1])
            return mqtt5.ConnAckPacket(session_present=bool(whole[body] & 1), reason_code=code)
        if self._is_old and kind == _PUBLISH:
            return _message(whole[0], whole[body:], has_properties=False)
        if self._is_old and kind in (_SUBACK, _UNSUBACK):
            packet_id, codes = whole[body : body + 2], bytes(whole[body + 2 :]) or b"\0"
            whole = memoryview(_framed(whole[0], packet_id, b"\0", codes))
        try:
            return mqtt5.read(whole)[0]
        except (ValueError, IndexError):
            if kind == _PUBACK:
                reason = DisconnectReasonCode(whole[body + 2])
                return OddAnswer(int.from_bytes(whole[body : body + 2]), reason)
            if kind != _PUBLISH:
                raise
            # One pen's oversized or odd message must not end the connection of them all.
            return _message(whole[0], whole[body:], has_properties=True)

    def write(self, packet: Packet) -> bytes:
        if not self._is_old:
            return packet.write()
        match packet:
            case mqtt5.PublishPacket(topic=topic, payload=payload, packet_id=packet_id):
                number = packet_id.to_bytes(2) if packet_id else b""
                return _framed(_PUBLISH << 4 | packet.qos.value << 1, _text(topic), number, payload)
            case mqtt5.SubscribePacket(topic_filters=filters):
                wanted = (_text(each.pattern) + bytes([each.max_qos.value]) for each in filters)
                return _framed(_SUBSCRIBE << 4 | 2, packet.packet_id.to_bytes(2), *wanted)
            case mqtt5.UnsubscribePacket(patterns=patterns):
                names = map(_text, patterns)
                return _framed(_UNSUBSCRIBE << 4 | 2, packet.packet_id.to_bytes(2), *names)
            case mqtt5.ConnectPacket(username=username, password=password):
                login = [] if username is None else [_text(username)]
                login += [_text(password)] if login and password is not None else []
                flags = (0x00, 0x80, 0xC0)[len(login)] | packet.clean_start << 1
                head = _text("MQTT"), bytes([4, flags]), packet.keep_alive.to_bytes(2)
                return _framed(_CONNECT << 4, *head, _text(packet.client_id), *login)
        return packet.write()


def _message(flags: int, body: memoryview, has_properties: bool) -> Packet:
    at, qos, packet_id = 2 + int.from_bytes(body[:2]), QoS(flags >> 1 & 3), None
    topic = str(body[2:at], "utf-8")
    if qos != QoS.AT_MOST_ONCE:
        packet_id, at = int.from_bytes(body[at : at + 2]), at + 2
    if has_properties:
        at = sum(_variable_integer(body, at))
    retain = bool(flags & 1)
    return mqtt5.PublishPacket(topic, bytes(body[at:]), qos=qos, retain=retain, packet_id=packet_id)


def _variable_integer(data: memoryview, at: int) -> tuple[int, int]:
    """Its value, and the place after it. Raises IndexError if it is cut short."""
    value = shift = 0
    while (byte := data[at]) >= 128:
        if shift == 21:
            raise ValueError("a packet's length has more than four bytes")
        value, shift, at = value | (byte - 128) << shift, shift + 7, at + 1
    return value | byte << shift, at + 1


def _framed(first_byte: int, *fields: bytes | memoryview) -> bytes:
    size, head = sum(map(len, fields)), [first_byte]
    while size >= 128:
        head.append(size % 128 + 128)
        size //= 128
    return b"".join([bytes([*head, size]), *fields])


def _text(text: str | bytes) -> bytes:
    encoded = text.encode() if isinstance(text, str) else text
    return len(encoded).to_bytes(2) + encoded
