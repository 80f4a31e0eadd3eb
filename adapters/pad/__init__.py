"""The pad: a page on localhost that shows ink settling into segments, and its server."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
