"""Brokers as they are: their limits, versions, transports and logins."""

import asyncio
import json
import socket
import ssl
import subprocess

import pytest
from live_ink import chunks, endings, of_ink, offline, samples_of
from local_broker import free_port, wait_for
from mqtt_rig import DASH, assert_all_arrives, class_of
from mqtt_rig import rig as rig

from stream_seg import synthetic
from stream_seg.adapters.live.broker import Broker
from stream_seg.adapters.live.mqtt_sink import MqttSink, Publisher
from stream_seg.live.samples import encode_samples


def test_it_waits_for_a_broker_that_is_not_up_but_replay_does_not(rig, cli):
    peer = rig.start()
    rig.broker.stop()
    listener = rig.launch().says("retrying")
    (rig.folder / "dash.jsonl").write_bytes(encode_samples(DASH))
    done = cli("replay", rig.folder / "dash.jsonl", "--to", rig.broker.url)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "refused" in done.stderr
    rig.broker.start()
    listener.says("listening")
    peer.send([("a", DASH)])
    assert endings(peer.wait_for_strokes(1)) == [(0, 2, "pen_up")]


def test_events_that_the_broker_refuses_are_kept(rig):
    (rig.folder / "acl").write_text("topic readwrite ink/#\n")
    peer = rig.start(f"acl_file {rig.folder / 'acl'}")
    listener = rig.listen("--events-topic", "closed/{pen}")
    peer.send([("a", DASH)])
    assert listener.says("refused closed/a: Not authorized").process.wait() == 1
    rig.listen()
    assert endings(peer.wait_for_strokes(1)) == [(0, 2, "pen_up")]


def test_more_than_a_socket_holds_is_published_whole(rig):
    peer = rig.start()
    texts = [letter * 2_000_000 for letter in "abcdefgh"]

    async def publish():
        async with Publisher(Broker.from_url(rig.broker.url), "events") as publisher:
            await publisher.publish(("ink/a/events", json.dumps(t).encode()) for t in texts)

    asyncio.run(asyncio.wait_for(publish(), 60))
    wait_for(lambda: len(peer.events) == len(texts))
    assert all(map(str.__eq__, peer.events, texts))


def test_tls_is_verified_and_credentials_are_used_but_never_printed(rig, program):
    key, certificate, users = (rig.folder / name for name in ("key.pem", "cert.pem", "users"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "ann", "s3cret"], check=True)

    def log_in(client):
        client.tls_set(str(certificate))
        client.username_pw_set("ann", "s3cret")

    settings = [f"certfile {certificate}", f"keyfile {key}", f"password_file {users}"]
    peer = rig.start(*settings, "allow_anonymous false", prepare=log_in)
    url, trust = f"mqtts://127.0.0.1:{rig.broker.port}", ["--ca-file", certificate]
    ann = {"STREAM_SEG_MQTT_USERNAME": "ann", "STREAM_SEG_MQTT_PASSWORD": "s3cret"}
    wrong = ann | {"STREAM_SEG_MQTT_PASSWORD": "s3cret too"}
    for words, options, address, environment in [
        ("not trusted", [], url, ann),
        ("mismatch", trust, url.replace("127.0.0.1", "localhost"), ann),
        ("Not authorized", trust, url, wrong),
        ("STREAM_SEG_MQTT_PASSWORD", trust, url.replace("//", "//ann:s3cret@"), {}),
    ]:
        refused = rig.launch(*options, url=address, **environment).says(words)
        assert refused.process.wait() == 1
        assert refused.log.count("\n") == 1 and "s3cret" not in refused.log

    listener = rig.listen(*trust, url=url, **ann)
    ink, messages = class_of("ab", 3000)
    peer.send([("a", b" " * 200_000 + b"[]"), *messages])
    assert_all_arrives(peer, ink)
    listener.stop()
    assert "s3cret" not in listener.log + json.dumps(listener.events)
    assert not any(b"s3cret" in path.read_bytes() for path in rig.folder.rglob("journal.*"))


@pytest.fixture
def authority(rig, program):
    """A CA, a server and a client, made by the steps of mosquitto-tls(7) but with small keys."""

    def openssl(words):
        subprocess.run(
            [program("openssl"), *words.split()], cwd=rig.folder, check=True, capture_output=True
        )

    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256"
    openssl(
        f"req -new -x509 -extensions v3_ca {key} -nodes -subj /CN=ca -keyout ca.key -out ca.crt"
    )
    for name, subject, lock in (
        ("server", "localhost", "-nodes"),
        ("client", "ann", "-passout pass:sesame"),
    ):
        openssl(f"req -new {key} {lock} -subj /CN={subject} -keyout {name}.key -out {name}.csr")
        openssl(
            f"x509 -req -in {name}.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out {name}.crt"
        )
    files = {"cafile": "ca.crt", "certfile": "server.crt", "keyfile": "server.key"}
    return [f"{setting} {rig.folder / name}" for setting, name in files.items()]


def publish(broker, *payloads):
    async def send():
        async with Publisher(broker, "events", wait_for_broker=False) as publisher:
            await publisher.publish(("ink/a/events", payload) for payload in payloads)

    asyncio.run(asyncio.wait_for(send(), 60))


def test_a_ca_made_as_mosquitto_says_is_trusted_even_by_a_strict_python(
    rig, authority, monkeypatch
):
    def strict(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    port, ca = free_port(), str(rig.folder / "ca.crt")
    peer = rig.start(f"listener {port} 127.0.0.1", *authority)
    publish(Broker.from_url(f"mqtts://localhost:{port}", ca), b"7")
    assert wait_for(lambda: peer.events) == [7]
    with pytest.raises(ConnectionError, match="mismatch"):
        publish(Broker.from_url(f"mqtts://127.0.0.1:{port}", ca), b"8")


def test_a_client_certificate_logs_in(rig, authority):
    port = free_port()
    peer = rig.start(f"listener {port} 127.0.0.1", *authority, "require_certificate true")
    url, trust = f"mqtts://localhost:{port}", ["--ca-file", rig.folder / "ca.crt"]
    login = ["--cert-file", rig.folder / "client.crt", "--key-file", rig.folder / "client.key"]
    with pytest.raises(ConnectionError, match="--cert-file"):
        publish(Broker.from_url(url, trust[1]), b"7")
    with pytest.raises(ValueError, match="STREAM_SEG_MQTT_KEY_PASSWORD"):
        Broker.from_url(url, cert_file=login[1], key_file=login[3])
    rig.listen(
        *trust, *login, "--client-id", "desk", url=url, STREAM_SEG_MQTT_KEY_PASSWORD="sesame"
    )
    peer.send([("a", DASH)])
    assert endings(peer.wait_for_strokes(1)) == [(0, 2, "pen_up")]
    log = rig.broker.log.read_text()
    assert " as desk (" in log and " as desk-events (" in log and " as auto-" not in log


@pytest.mark.parametrize("scheme", ["ws", "wss"])
def test_websockets(rig, authority, scheme):
    port, is_secure = free_port(), scheme == "wss"
    # Without socket_domain, mosquitto's WebSocket listener takes every address.
    listening = [f"listener {port} 127.0.0.1", "protocol websockets", "socket_domain ipv4"]
    peer = rig.start(*listening, *authority * is_secure)
    rig.listen(
        *["--ca-file", rig.folder / "ca.crt"] * is_secure, url=f"{scheme}://localhost:{port}"
    )
    ink, messages = class_of("ab", 1000)
    peer.send(messages)
    assert_all_arrives(peer, ink)


@pytest.mark.parametrize("answer", [b"\x20\x02\x00\x01", b""])
def test_a_broker_that_speaks_only_3_1_1(rig, answer):
    def admit(link):
        if is_old := b"MQTT\x04" in link.recv(99, socket.MSG_PEEK):
            return is_old
        link.recv(999)
        link.sendall(answer)

    peer = rig.start()
    peer.send([("stale", DASH)], retain=True)
    url = rig.relay(admit).url
    ink, messages = class_of("ab", 1000)
    assert rig.listen("--pens", "+", url=url).stop() == 0
    peer.send(messages[:100])
    listener = rig.listen(url=url)
    peer.send(messages[100:])
    assert {event["drawing"] for event in assert_all_arrives(peer, ink)} == {"a", "b"}
    assert listener.log.count("\n") == 1


def test_a_broker_that_allows_only_qos_0_is_used_with_a_warning(rig):
    port = free_port()
    peer = rig.start(f"listener {port} 127.0.0.1", "max_qos 0")
    listener = rig.listen(url=f"mqtt://127.0.0.1:{port}")
    peer.send([("a", DASH)])
    assert endings(peer.wait_for_strokes(1)) == [(0, 2, "pen_up")]
    assert "takes only QoS 0" in listener.log and "retrying" not in listener.log


def test_a_limit_on_packets_divides_samples_skips_previews_and_names_an_event(rig, cli):
    peer = rig.start("max_packet_size 1500")
    rig.listen("--previews")
    strokes = synthetic.page(600).strokes
    (rig.folder / "a").write_bytes(b"\n".join(map(encode_samples, chunks(samples_of(strokes), 9))))
    done = cli("replay", rig.folder / "a", "--speed", "max", "--to", rig.broker.url)
    assert done.returncode == 0, done.stderr
    wait_for(lambda: len(endings(peer.events)) == len(strokes))
    assert of_ink(e for e in peer.events if e["event"] != "preview") == offline("a", strokes)

    async def send(kind):
        async with MqttSink(Broker.from_url(rig.broker.url)) as sink:
            await sink([{"event": kind, "drawing": "a", "label": "x" * 1500}])

    asyncio.run(send("preview"))
    with pytest.raises(ConnectionError, match="packets of 1,500 bytes at most"):
        asyncio.run(send("drawing"))
