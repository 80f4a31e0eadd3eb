from stream_seg.adapters.extras import *  # noqa: F403
