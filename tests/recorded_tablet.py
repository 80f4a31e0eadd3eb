"""`stream-seg`, with a tablet whose events are those of an evemu recording on standard input.

evdev reads them from a pipe, as the kernel's own structs.
"""

import os
import struct
import sys
import threading

import evdev

from stream_seg.cli import main


class RecordedDevice(evdev.eventio.EventIO):
    name = "Recorded pen"

    def __init__(self, path):
        rows = [line.partition("#")[0].split() for line in sys.stdin]
        self.axes = {int(row[1], 16): [*map(int, row[2:]), 0] for row in rows if row[:1] == ["A:"]}
        self.events = [
            (*map(int, row[1].split(".")), int(row[2], 16), int(row[3], 16), int(row[4]))
            for row in rows
            if row[:1] == ["E:"]
        ]
        self.fd, inlet = os.pipe()
        os.set_blocking(self.fd, False)
        self.player = threading.Thread(target=self.play, args=[inlet], daemon=True)

    def play(self, inlet):
        for event in self.events:
            os.write(inlet, struct.pack("llHHi", *event))

    def capabilities(self, absinfo):
        keys = {code for _, _, type, code, _ in self.events if type == evdev.ecodes.EV_KEY}
        return {evdev.ecodes.EV_KEY: [*keys], evdev.ecodes.EV_ABS: [*self.axes]}

    def absinfo(self, axis):
        return evdev.AbsInfo(0, *self.axes[axis][:5])

    def active_keys(self):
        """Whoever asks this has thrown away the events so far, so they begin only now."""
        if self.player.ident is None:
            self.player.start()
        return []


if __name__ == "__main__":
    evdev.InputDevice = RecordedDevice
    sys.exit(main())
