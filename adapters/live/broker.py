"""Where a broker is, and which of its topics carry which pens."""

import os
import re
import secrets
import ssl
from dataclasses import dataclass, field
from itertools import combinations
from urllib.parse import unquote, urlsplit

USERNAME_VARIABLE = "STREAM_SEG_MQTT_USERNAME"
PASSWORD_VARIABLE = "STREAM_SEG_MQTT_PASSWORD"
KEY_PASSWORD_VARIABLE = "STREAM_SEG_MQTT_KEY_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883, "ws": 80, "wss": 443}
VERSIONS = ("5", "3.1.1")
SAMPLES_TOPIC = "ink/{pen}/samples"
EVENTS_TOPIC = "ink/{pen}/events"
PACKED_TOPIC = "ink/{pen}/packed"


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: ssl.SSLContext | None = None
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    path: str | None = None
    """Of a WebSocket; None for plain TCP."""
    client_id: str | None = None
    version: str | None = None
    """One of `VERSIONS`; None takes the first that the broker speaks."""

    @classmethod
    def from_url(
        cls,
        url: str,
        ca_file: str | None = None,
        *,
        cert_file: str | None = None,
        key_file: str | None = None,
        client_id: str | None = None,
        version: str | None = None,
    ) -> "Broker":
        """Credentials come from the environment. No error repeats the URL, which may hold one."""
        if re.search(r"//.*:.*@", url):
            raise ValueError(f"others can see a password in a URL: put it in {PASSWORD_VARIABLE}")
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port or PORTS[parts.scheme]
        except (ValueError, KeyError):
            host = None
        is_web = bool(host) and parts.scheme.startswith("ws")
        if (
            not host
            or parts.scheme not in PORTS
            or parts.query
            or (parts.path.strip("/") and not is_web)
        ):
            raise ValueError(
                "a broker's address is mqtt://HOST[:PORT] or ws://HOST[:PORT][/PATH], "
                "or with TLS mqtts:// or wss://"
            )
        tls = None
        if parts.scheme in ("mqtts", "wss"):
            tls = _tls(ca_file, cert_file, key_file)
        elif ca_file or cert_file or key_file:
            raise ValueError(
                f"certificates are for mqtts:// and wss://; {parts.scheme}:// is not encrypted"
            )
        if client_id is not None and not (0 < len(client_id) <= 100 and client_id.isprintable()):
            raise ValueError(f"a client id has 1 to 100 printable characters (got {client_id!r})")
        if version not in (None, *VERSIONS):
            raise ValueError(f"the MQTT version is {' or '.join(VERSIONS)} (got {version!r})")
        username = unquote(parts.username or "") or os.environ.get(USERNAME_VARIABLE) or None
        path = (parts.path or "/mqtt") if is_web else None
        password = os.environ.get(PASSWORD_VARIABLE)
        return cls(host, port, tls, username, password, path, client_id, version)

    def client_id_for(self, role: str) -> str:
        """For a connection that keeps no session, and must not end a listener's."""
        if self.client_id is None:
            return f"stream-seg-{secrets.token_hex(6)}"
        return f"{self.client_id}-{role}"

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        scheme = ("mqtt" if self.path is None else "ws") + ("s" if self.tls else "")
        return f"{scheme}://{host}:{self.port}{self.path or ''}"


def _tls(ca_file: str | None, cert_file: str | None, key_file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise ValueError(f"{ca_file}: no certificates read: {error.strerror}") from None
    if ca_file is not None:
        # Python 3.13 asks for extensions that a CA made as mosquitto's manual says does not have.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if key_file is not None and cert_file is None:
        raise ValueError("--key-file needs --cert-file")
    if cert_file is not None:
        try:
            context.load_cert_chain(cert_file, key_file, os.environ.get(KEY_PASSWORD_VARIABLE, ""))
        except OSError as error:
            raise ValueError(
                f"{cert_file}: no certificate with its key read ({error.strerror}); a separate key "
                f"goes in --key-file, and its password in {KEY_PASSWORD_VARIABLE}"
            ) from None
    return context


@dataclass(frozen=True)
class Topic:
    """A topic for each pen, such as `ink/{pen}/samples`."""

    template: str

    def __post_init__(self) -> None:
        once = self.template.count("{pen}") == 1 and "{pen}" in self.template.split("/")
        if not once or re.search(r"[+#]|^\$", self.template):
            raise ValueError(
                "a topic needs {pen} as one of its levels, and no +, # or leading $ "
                f"(got {self.template!r})"
            )

    def of(self, pen: str) -> str:
        return self.template.replace("{pen}", pen)

    def pen_in(self, topic: str) -> str | None:
        before, _, after = self.template.partition("{pen}")
        if topic.startswith(before) and topic.endswith(after):
            return topic[len(before) : len(topic) - len(after)]
        return None

    def filters(self, pens: list[str]) -> list[str]:
        """What to subscribe to for these pens. In a name, `+` stands for any one level."""
        for pen in pens:
            if re.search(r"#|[^/]\+|\+[^/]|^\$|^$", pen):
                raise ValueError(f"pens are named as in alice, + or room1/+ (got {pen!r})")
        for one, other in combinations([pen.split("/") for pen in pens], 2):
            levels = zip(one, other, strict=False)
            if len(one) == len(other) and all(a == b or "+" in (a, b) for a, b in levels):
                raise ValueError(f"pens {'/'.join(one)} and {'/'.join(other)} overlap")
        return [self.of(pen) for pen in pens]
