// Samples in, `segment` events out. The work is done by web/pens.py.

import { TRACKS } from "../../adapters/browser/packed/bytes.js";
import { conicTypeOf } from "../../adapters/browser/packed/strokes.js";
import { bitsOf, putPoint, readingOf, searchOf, settingsOf, styleOf, tableOf } from "./checks.js";
import { KINDS, KNOT, ROW } from "./compiled.js";
import { heap, Space } from "./machine.js";

const SAMPLES_A_CALL = 2048; // so that a long list takes no more of the engine's memory
const [ONE, NONE] = [new Float64Array(5), new Float64Array(0)];

export class Segmenter {
  #space = new Space();
  #settings;
  #style = null;
  #stroke = 0;
  #samples = 0;
  /** A bit for each track that is kept, and for each that the open stroke has had. */
  #kept;
  #tracks = 0;

  constructor(options) {
    this.#settings = settingsOf(options);
    this.#kept = bitsOf(this.#settings.keep);
  }

  get samples() {
    return this.#samples;
  }

  get style() {
    return this.#style;
  }

  set style(style) {
    this.#style = styleOf(style);
  }

  push(x, y, time, pressure, width) {
    putPoint(ONE, 0, x, y, this.#settings.tolerance, this.#samples);
    ONE[2] = readingOf(time, "time", this.#samples);
    ONE[3] = readingOf(pressure, "pressure", this.#samples);
    ONE[4] = readingOf(width, "width", this.#samples);
    this.#tracks |= (time != null) | ((pressure != null) << 1) | ((width != null) << 2);
    return this.#take(ONE, []);
  }

  extend(points, readings = {}) {
    const [table, segments] = [
      tableOf(points, readings, this.#settings.tolerance, this.#samples),
      [],
    ];
    this.#tracks |= bitsOf(TRACKS.filter((name) => readings[name] != null));
    for (let at = 0; at < table.length; at += 5 * SAMPLES_A_CALL) {
      this.#take(table.subarray(at, at + 5 * SAMPLES_A_CALL), segments);
    }
    return segments;
  }

  preview() {
    return this.#samples ? this.#space.trying(() => this.#feed(NONE, true, [])) : [];
  }

  penUp() {
    const segments = this.#samples ? this.#feed(NONE, true, []) : [];
    this.#space.close();
    this.#stroke += this.#samples > 0;
    [this.#samples, this.#tracks, this.#style] = [0, 0, null];
    return segments;
  }

  #take(table, segments) {
    if (!this.#samples) {
      const { tradeoff, tolerance } = this.#settings;
      this.#space.open(
        "open_stroke",
        NONE,
        searchOf(this.#settings),
        tradeoff,
        tolerance,
        table.length / 5,
      );
    }
    this.#samples += table.length / 5;
    return this.#feed(table, false, segments);
  }

  /** Add the segments that become final to a list. */
  #feed(table, lift, segments) {
    const [tracks, before] = [this.#tracks & this.#kept, segments.length];
    this.#space.call("push", table, table.length / 5, tracks, lift);
    const [rows, count, knots, knotCount] = this.#space.given;
    for (let k = 0; k < count; k++)
      segments.push(eventAt(rows / 8 + k * ROW.size, this.#stroke, tracks));
    for (let [k, at] = [0, knots / 8]; k < knotCount; k++, at += KNOT.size) {
      const [segment, track] = [
        segments[before + whole(at + KNOT.row)],
        TRACKS[whole(at + KNOT.track)],
      ];
      (segment[`${track}s`] ??= []).push([
        heap.numbers[at + KNOT.u],
        heap.numbers[at + KNOT.value],
      ]);
    }
    if (this.#style && segments[before]?.index === 0) segments[before].style = this.#style;
    return segments;
  }
}

/** The segments of one whole stroke. */
export function segment(points, { time, pressure, width, style, ...options } = {}) {
  const pen = new Segmenter(options);
  pen.style = style;
  return pen.extend(points, { time, pressure, width }).concat(pen.penUp());
}

// Places in memory count in eights of bytes.
const whole = (at) => heap.words[2 * at];
const pair = (at) => [heap.numbers[at], heap.numbers[at + 1]];

function eventAt(at, stroke, tracks) {
  const kind = KINDS[whole(at + ROW.kind)];
  const event = {
    event: "segment",
    drawing: "pen",
    stroke,
    index: whole(at + ROW.index),
    kind,
    first: whole(at + ROW.first),
    last: whole(at + ROW.last),
    start: pair(at + ROW.start),
    end: pair(at + ROW.end),
  };
  if (kind === "arc") {
    event.center = pair(at + ROW.control);
    event.radius = heap.numbers[at + ROW.radius];
    event.sweep = heap.numbers[at + ROW.sweep];
  } else if (kind === "conic") {
    event.shoulder = pair(at + ROW.control);
    event.weight = heap.numbers[at + ROW.weight];
    event.conic_type = conicTypeOf(event.weight);
  }
  if (heap.bytes[8 * (at + ROW.smooth)]) event.smooth = true;
  if (!tracks) return event;
  for (const name of ["time", "pressure"]) {
    const ends = pair(at + ROW[name]).map((value) => (Number.isNaN(value) ? null : value));
    if (ends[0] !== null || ends[1] !== null) event[name] = ends;
  }
  return event;
}
