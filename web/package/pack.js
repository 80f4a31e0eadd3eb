// Samples to a .sseg file. web/files.py fits and codes the strokes; here they get their frames.

import { priors } from "../../adapters/browser/packed/arithmetic.js";
import {
  bitsOf,
  check,
  checkTolerance,
  COLOR,
  isLength,
  searchOf,
  settingsOf,
  STYLE,
  styleOf,
  tableOf,
} from "./checks.js";
import { MOST_BYTES, MOST_ITEMS, NO_GRID, STILL_OPEN } from "./compiled.js";
import { FrameWriter } from "./frames.js";
import { heap, Space } from "./machine.js";

const [NONE, DRAWING_ENDS] = [new Float64Array(0), -1];
const TEXT = ["a string", (value) => typeof value === "string"];
const FACTS = {
  id: TEXT,
  label: TEXT,
  unit: ['"mm"', (value) => value === "mm"],
  y_up: ["true or false", (value) => typeof value === "boolean"],
  page: [
    "[width, height]",
    (value) => Array.isArray(value) && value.length === 2 && value.every(isLength),
  ],
  background: COLOR,
};

let weights;

export function pack(drawings, options) {
  check(Array.isArray(drawings), "drawings", "a list", drawings);
  const packer = new Packer(settingsOf(options));
  try {
    drawings.forEach((drawing, k) =>
      naming(`drawing ${drawing?.id ?? k}`, () => packer.add(drawing)),
    );
    return packer.frames.close();
  } finally {
    packer.space.close();
  }
}

function naming(place, work) {
  try {
    work();
  } catch (error) {
    throw Object.assign(error, { message: `${place}: ${error.message}` });
  }
}

class Packer {
  space = new Space();
  frames = new FrameWriter();

  #settings;
  /** Each style as a file lists it, and the number of each by its JSON. */
  #styles = [[]];
  #numbers = new Map([["[]", 0]]);

  constructor(settings) {
    const { tradeoff, models, joints, keep } = (this.#settings = settings);
    const searches = [true, false].map((grid) => searchOf({ ...settings, grid }));
    this.space.open(
      "open_file",
      (weights ??= priors()),
      ...searches,
      tradeoff,
      models.includes("line"),
      joints === "free",
      bitsOf(keep),
    );
  }

  add(drawing) {
    check(Array.isArray(drawing?.strokes), "strokes", "a list", drawing?.strokes);
    const head = { ...this.#settings, tolerance: drawing.tolerance ?? this.#settings.tolerance };
    checkTolerance(head.tolerance);
    for (const [name, [must, isRight]] of Object.entries(FACTS)) {
      if (drawing[name] == null) continue;
      check(isRight(drawing[name]), name, must, drawing[name]);
      head[name] = name === "background" ? drawing[name].toLowerCase() : drawing[name];
    }
    this.frames.open(head);
    drawing.strokes.forEach((stroke, k) =>
      naming(`stroke ${k}`, () => {
        const table = tableOf(stroke?.points, stroke, head.tolerance);
        const style = this.#numberOf(styleOf(stroke.style));
        // A frame that was full is closed instead, and the stroke goes in the next.
        while (this.#write(table, table.length / 5, head.tolerance, style));
      }),
    );
    this.#write(NONE, DRAWING_ENDS, head.tolerance, 0);
  }

  #numberOf(style) {
    const fields = style ? Object.keys(STYLE).map((name) => style[name] ?? null) : [];
    while (fields.at(-1) === null) fields.pop();
    const key = JSON.stringify(fields);
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#styles.push(fields) - 1);
    return this.#numbers.get(key);
  }

  /** Whether it closed a frame. */
  #write(...stroke) {
    const items = this.space.call("write", ...stroke);
    if (items === STILL_OPEN) return false;
    if (items === NO_GRID) throw new RangeError("no grid can hold it");
    const [data, size, ...tables] = this.space.given;
    if (size > MOST_BYTES || items > MOST_ITEMS)
      throw new RangeError("a stroke is too large to pack");
    const [pitches, styles] = [0, 2].map((k) => [
      ...heap.numbers.subarray(tables[k] / 8, tables[k] / 8 + tables[k + 1]),
    ]);
    const coded = heap.bytes.subarray(data, data + size);
    this.frames.add(
      coded,
      items,
      pitches,
      styles.map((number) => this.#styles[number]),
    );
    return true;
  }
}
