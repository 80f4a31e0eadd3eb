from stream_seg.ink.table import *  # noqa: F403
