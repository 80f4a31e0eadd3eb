"""What mosquitto cannot be made to do, from a stand-in on loopback that follows a script."""

import asyncio
import contextlib

import mqtt5
import pytest
from live_ink import endings

from stream_seg.adapters.live import connection, redial
from stream_seg.adapters.live.broker import Broker
from stream_seg.adapters.live.journal import SqliteJournal
from stream_seg.adapters.live.mqtt_sink import Publisher
from stream_seg.adapters.live.mqtt_source import MqttSource
from stream_seg.live import Loop, warm_up

Reason = mqtt5.DisconnectReasonCode
CONNACK = mqtt5.ConnAckPacket().write()


def against(script, client):
    """`script` is given each connection, after its CONNECT. Markers are turned away."""

    async def serve(reader, writer):
        with contextlib.closing(writer):
            if b"-marker" not in await reader.read(999):
                await script(reader, writer)

    async def main():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server, asyncio.timeout(60):
            return await client(Broker("127.0.0.1", server.sockets[0].getsockname()[1]))

    warm_up()  # which may take longer than the script is given
    return asyncio.run(main())


async def publish(broker):
    async with Publisher(broker, "events") as publisher:
        await publisher.publish([("topic", b"event")])


async def acknowledge(reader, writer):
    message, _ = mqtt5.read(memoryview(await reader.read(999)))
    writer.write(mqtt5.PubAckPacket(message.packet_id).write())
    await reader.read(999)


def test_a_broker_that_goes_as_soon_as_it_has_answered_is_tried_again(monkeypatch, caplog):
    monkeypatch.setattr(redial, "LONGEST_RETRY", 0.01)
    farewells = [b"", mqtt5.DisconnectPacket(reason_code=Reason.SERVER_SHUTTING_DOWN).write()] * 5

    async def script(reader, writer):
        writer.write(CONNACK + (farewells[-1] if farewells else b""))
        farewells.pop() if farewells else await acknowledge(reader, writer)

    against(script, publish)
    assert not farewells and "Server shutting down" in caplog.text
    assert not [record for record in caplog.records if record.name == "asyncio"]


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        (Reason.NOT_AUTHORIZED, "Not authorized .rule 7.*at a message on topic"),
        (Reason.PACKET_TOO_LARGE, "Packet too large"),
        (Reason.SESSION_TAKEN_OVER, "--client-id"),
    ],
)
def test_a_disconnect_that_refuses_us_is_final_and_gives_its_reason(reason, words):
    async def script(reader, writer):
        writer.write(CONNACK)
        await reader.read(999)
        writer.write(mqtt5.DisconnectPacket(reason_code=reason, reason_str="rule 7").write())

    with pytest.raises(ConnectionError, match=words):
        against(script, publish)


def test_the_brokers_keep_alive_is_the_one_kept(monkeypatch):
    monkeypatch.setattr(connection, "KEEPALIVE", 600)
    heard = []

    async def script(reader, writer):
        writer.write(mqtt5.ConnAckPacket(server_keep_alive=1).write())
        heard.append(await reader.read(2))

    async def idle(broker):
        async with Publisher(broker, "events"):
            while not heard:
                await asyncio.sleep(0.05)

    against(script, idle)
    assert heard[0] == mqtt5.PingReqPacket().write()


def test_a_link_that_says_nothing_is_given_up(monkeypatch, caplog):
    monkeypatch.setattr(connection, "KEEPALIVE", 1)

    async def script(reader, writer):
        writer.write(CONNACK)
        await (acknowledge(reader, writer) if "retrying" in caplog.text else reader.read())

    against(script, publish)
    assert "stopped answering" in caplog.text


def test_a_short_session_is_reported_and_a_reused_packet_id_drops_nothing(tmp_path, caplog):
    ink = [b'{"x":0,"y":0}', b'{"down":false}'] * 2

    async def script(reader, writer):
        writer.write(mqtt5.ConnAckPacket(session_expiry_interval=86400).write())
        for number, payload in enumerate(ink):
            sending = {"qos": mqtt5.QoS.AT_LEAST_ONCE, "packet_id": 1, "duplicate": number > 1}
            writer.write(mqtt5.PublishPacket("ink/a/samples", payload, **sending).write())
            while mqtt5.PubAckPacket(1).write() not in await reader.read(999):
                assert not reader.at_eof()
        await reader.read(999)

    async def listen(broker):
        with contextlib.closing(SqliteJournal(tmp_path)) as journal:
            loop, events = Loop(MqttSource(broker, journal=journal), 1, journal=journal), []
            async for event in loop:
                events.append(event)
                if len(endings(events)) == 2:
                    loop.stop()
        return endings(events)

    assert against(script, listen) == [(0, 1, "pen_up"), (1, 1, "pen_up")]
    assert "keeps our session for only 1 day" in caplog.text


def test_acknowledgements_keep_the_order_of_their_messages():
    """MQTT 5 §4.6 asks for it, and mosquitto delivers out of order to a client that does not."""
    expected, heard = b"".join(mqtt5.PubAckPacket(number).write() for number in (1, 2, 3)), []

    async def script(reader, writer):
        writer.write(CONNACK)
        for number in 1, 2, 3:
            sending = {"qos": mqtt5.QoS.AT_LEAST_ONCE, "packet_id": number, "retain": number == 2}
            writer.write(mqtt5.PublishPacket("ink/a/samples", b'{"x":0,"y":0}', **sending).write())
        heard.append(await reader.read())

    async def watch(broker):
        loop = Loop(MqttSource(broker), 1, echo=True)
        async for _ in loop:
            if loop.tally.samples == 2:
                loop.stop()
        while not heard:
            await asyncio.sleep(0.01)

    against(script, watch)
    assert expected in heard[0].replace(mqtt5.PingReqPacket().write(), b"")
