import mqtt5
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers

from stream_seg.adapters.live.packets import MAX_PACKET_BYTES, Codec

QOS_1 = mqtt5.QoS.AT_LEAST_ONCE


def framed(first_byte, body):
    return bytes([first_byte]) + VariableByteIntegers.encode(len(body)) + body


def read(stream, size, version="5"):
    codec = Codec(version)
    return [p for at in range(0, len(stream), size) for p in codec.read(stream[at : at + size])]


@pytest.mark.parametrize("length", [0, 120, 121, 16376, 16377])
def test_lengths_are_written_as_paho_writes_them(length):
    packet = mqtt5.PublishPacket("é/", b"x" * length, qos=QOS_1, packet_id=258)
    assert Codec("3.1.1").write(packet) == framed(0x32, b"\0\3\xc3\xa9/\1\2" + b"x" * length)


@pytest.mark.parametrize("size", [1, 3, 100, 10_000])
@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_stream_reads_the_same_however_it_is_cut(size, version):
    properties = Properties(PacketTypes.PUBLISH)
    properties.UserProperty = ("maker", "m" * 200)
    some, none = (properties.pack(), b"\0") if version == "5" else (b"", b"")
    stream = framed(0x30, b"\0\1b" + some + b"at most once") + b"\xd0\0"
    stream += framed(0x3B, b"\0\1c\0\7" + none) + framed(0x90, b"\0\1" + none + b"\1\x80")
    loose, pong, kept, granted = read(stream, size, version)
    assert (loose.topic, loose.payload, loose.packet_id) == ("b", b"at most once", None)
    assert (kept.topic, kept.payload, kept.packet_id, kept.retain) == ("c", b"", 7, True)
    assert type(pong) is mqtt5.PingRespPacket and [c.value for c in granted.reason_codes] == [
        1,
        0x80,
    ]


def test_a_huge_or_odd_message_does_not_spoil_the_next():
    stream = framed(0x32, b"\0\1a\0\1\0" + b"x" * 5 * MAX_PACKET_BYTES)
    stream += framed(0x32, b"\0\1b\0\2\2\x7f\0y") + framed(0x32, b"\0\1c\0\3\0z")
    huge, *others = read(stream, 250_000)
    assert MAX_PACKET_BYTES / 2 < len(huge.payload) < MAX_PACKET_BYTES
    assert [(each.packet_id, each.payload) for each in others] == [(2, b"y"), (3, b"z")]


@pytest.mark.parametrize("stream", [b"\x30\xff\xff\xff\xff\xff", b"\x20\x01\0", b"\0\0"])
def test_what_is_not_mqtt_is_refused(stream):
    with pytest.raises(ValueError):
        read(stream, 99)
