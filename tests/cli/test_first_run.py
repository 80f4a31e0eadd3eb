import os
from functools import partial

import pytest
from numba.core import event

from stream_seg.adapters.writers import WriteOptions
from stream_seg.cli.compiling import alongside_the_engine
from stream_seg.cli.segment_job import SegmentJob
from stream_seg.engine.feed import feed


def compile_in_pretence(dispatcher):
    with event.trigger_event("numba:compile", data={"dispatcher": dispatcher}):
        pass


@pytest.mark.skipif(os.cpu_count() == 1, reason="needs a second core")
def test_another_process_does_the_rest_only_while_the_engine_compiles(tmp_path):
    job = SegmentJob(format="jsonl", options=WriteOptions(), tolerance=None, settings={})
    job.warm_up_writer()
    with alongside_the_engine(partial(os.mkdir, tmp_path / "done")):
        compile_in_pretence("another kernel")
        assert not (tmp_path / "done").exists()
        compile_in_pretence(feed)
        assert (tmp_path / "done").exists()
