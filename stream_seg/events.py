from stream_seg.ink.events import *  # noqa: F403
