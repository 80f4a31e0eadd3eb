from stream_seg.ink.results import *  # noqa: F403
