from stream_seg.ink.shape_kinds import *  # noqa: F403
