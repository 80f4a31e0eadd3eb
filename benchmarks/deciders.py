"""Which message makes each segment final, by whichever install of stream-seg runs this.

It reads the settings and some pens' messages as JSON. For each pen it writes a list with each
segment's message and end.
"""

import json
import sys

from stream_seg import Segmenter


def deciders(messages, settings):
    pen = Segmenter(**settings)
    for number, message in enumerate(messages):
        for sample in message:
            final = pen.push(sample["x"], sample["y"]) if sample.get("down", True) else pen.pen_up()
            yield from ([number, *segment.end] for segment in final)


if __name__ == "__main__":
    settings, pens = json.load(sys.stdin)
    json.dump([[*deciders(messages, settings)] for messages in pens], sys.stdout)
