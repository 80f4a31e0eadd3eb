// The messages of `stream-seg listen --packed`.

import { Decoder } from "./arithmetic.js";
import { Bytes, bytesOf, need } from "./bytes.js";
import { ENDINGS, FIRST_HEAD, headingOf, readHead, stated, styleOf } from "./heads.js";
import { StrokeReader } from "./strokes.js";

const [RUN_LENGTH, RUNS_KEPT] = [8, 64];
const ERASING = 1 + ENDINGS.length;

function entryOf(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

/** Of two lists of numbers, as a dictionary would have them. */
function inOrder(one, other) {
  const at = one.findIndex((value, at) => value !== other[at]);
  return at < 0 ? 0 : one[at] - other[at];
}

/** The ink in such messages, whatever their order, and however often they come. */
export class Viewer {
  #coder = new Decoder({ learns: false });
  #runs = new Map();
  #epochs = new Map();
  #pages = new Map();

  /** A message that is damaged throws an error, and costs the rest of its run. */
  take(pen, data) {
    const message = bytesOf(data);
    const isKnown = message.length >= 4 && message[0] >> 3 <= ERASING;
    need(isKnown, "packed ink: this is no message of a version that this release reads");
    const runs = entryOf(this.#runs, pen, () => new Map());
    const run = entryOf(runs, String(message.subarray(1, 4)), () => ({ waiting: [], next: 0 }));
    if (runs.size > RUNS_KEPT) runs.delete(runs.keys().next().value);
    run.waiting[message[0] % RUN_LENGTH] ??= message.slice();
    try {
      while (run.waiting[run.next]) this.#read(pen, run, run.waiting[run.next]);
    } catch (cause) {
      run.next = RUN_LENGTH;
      throw new Error("packed ink: a message is damaged", { cause });
    }
  }

  #read(pen, run, message) {
    const [state, body] = [message[0] >> 3, new Bytes(message.subarray(4))];
    if (!run.next) this.#readKey(pen, run, state === ERASING, body);
    const [{ stroke }, found] = [run, { drawing: run.id, strokes: [] }];
    run.reader.read(new Bytes(body.bytes.subarray(body.at)), run.head, found);
    const [final = [], tail = []] = found.strokes;
    [...final, ...tail].forEach((segment, at) => {
      Object.assign(segment, { stroke: stroke.order[1], index: run.index + at });
      if (!segment.index) delete segment.smooth;
    });
    for (const segment of final) stroke.final.set(segment.index, segment);
    const order = [Number(state > 0), run.samples, run.next++];
    if (inOrder(order, stroke.newest) > 0) Object.assign(stroke, { newest: order, tail });
    run.index += final.length;
    stroke.parts = null;
  }

  #readKey(pen, run, erases, body) {
    const epoch = entryOf(this.#epochs, String(body.take(2)), () => this.#epochs.size);
    const [number, index, samples] = [body.varint(), body.varint(), body.varint()];
    const angle = index ? body.view(8).getFloat64(0, true) : 0;
    need(Math.abs(angle) < 4);
    const head = readHead(body, FIRST_HEAD, 1);
    const id = head.id ? `${pen}:${head.id}` : pen;
    let style = head.styles[0] && styleOf(head.styles[0]);
    if (erases) {
      const color = head.background ?? "#ffffff";
      style = stated(Object.entries({ color, width: style?.width, tool: "eraser" }));
    }
    const page = entryOf(this.#pages, id, () => ({ strokes: new Map() }));
    const order = [epoch, number, erases ? samples : Infinity];
    const blank = () => ({ order, style, final: new Map(), tail: [], newest: [0, -1, 0] });
    const reader = new StrokeReader(this.#coder, [Math.cos(angle), Math.sin(angle)]);
    Object.assign(run, { id, index, samples, head, reader });
    [page.head, run.stroke] = [head, entryOf(page.strokes, String(order), blank)];
  }

  /**
   * As `unpack` gives them, with the provisional tails. A stroke with a hole is two. An eraser's
   * path is a stroke in the colour of the paper.
   */
  get drawings() {
    return Array.from(this.#pages, ([id, { head, strokes }]) => {
      const { settings: _, ...heading } = headingOf({ ...head, id });
      const sorted = [...strokes.values()].sort((a, b) => inOrder(a.order, b.order));
      return { ...heading, strokes: sorted.flatMap((stroke) => (stroke.parts ??= partsOf(stroke))) };
    });
  }
}

function partsOf({ final, tail, style }) {
  const known = new Map([...tail.map((segment) => [segment.index, segment]), ...final]);
  const parts = [];
  for (const [index, segment] of [...known].sort(([a], [b]) => a - b)) {
    if (known.has(index - 1)) parts.at(-1).push(segment);
    else parts.push([style ? { ...segment, style } : segment]);
  }
  return parts;
}
