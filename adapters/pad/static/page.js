// What is on a page: drawings, their strokes, and what the engine has made of each.

import { settings } from "./link.js";
import { pressed } from "./pressing.js";
import { boundsOf } from "./stream-seg.js";

export const TRACKS = ["time", "pressure", "width"];
const LONGEST_LABEL = 80;
const LONGEST_ID = 36; // a longer one is a path or a code, and a number is easier to find
const PRESSURE_HEADROOM = 1.1; // or each slightly harder press would repaint the drawing
export const HOME = { zoom: 1, x: 0, y: 0 };

export const switches = { overlay: false, snapAll: false };

export class Box {
  left = Infinity;
  top = Infinity;
  right = -Infinity;
  bottom = -Infinity;

  hold([x, y], reach = 0) {
    this.left = Math.min(this.left, x - reach);
    this.top = Math.min(this.top, y - reach);
    this.right = Math.max(this.right, x + reach);
    this.bottom = Math.max(this.bottom, y + reach);
    return this;
  }

  join({ left, top, right, bottom }) {
    return left <= right ? this.hold([left, top]).hold([right, bottom]) : this;
  }

  meets({ left, top, right, bottom }) {
    return left <= this.right && right >= this.left && top <= this.bottom && bottom >= this.top;
  }
}

const noCounts = () => ({ dot: 0, line: 0, arc: 0, conic: 0, samples: 0 });

function count(counts, segments) {
  for (const { kind, index, first, last } of segments) {
    counts[kind]++;
    if (Number.isInteger(last)) counts.samples += last - first + (index === 0);
  }
}

function add(counts, more) {
  for (const name in counts) counts[name] += more[name];
}

export class Stroke {
  box = new Box();
  widest = 0;
  segments = [];
  counts = noCounts();
  preview = [];
  isFinished = false;
  /** The outline of the closed shape that the engine saw in it. */
  shape = null;
  /** The segments that stand in its place since the pen was held still. */
  snap = null;

  /** `ink` has the samples' `points` and tracks, and a `style`. Unpacked, it has `segments`. */
  constructor(drawing, ink) {
    this.drawing = drawing;
    this.ink = ink;
    this.hold(ink);
    for (const segment of ink.segments ?? []) this.addSegment(segment);
    this.isFinished = "segments" in ink;
  }

  get style() {
    return this.ink.style ?? this.segments[0]?.style ?? {};
  }

  /** The segments that stand in its place, or null if it is shown as it was drawn. */
  get standIn() {
    return this.snap ?? (switches.snapAll ? this.shape : null);
  }

  hold({ points, pressure, width }) {
    for (const point of points) this.box.hold(point);
    for (const value of width ?? []) this.widest = Math.max(this.widest, value);
    for (const value of pressure ?? []) this.drawing.feel(value);
  }

  addSegment(segment) {
    this.segments.push(segment);
    count(this.counts, [segment]);
    if (this.ink.points.length) return;
    this.box.join(boundsOf([[segment]]));
    const values = (knots = []) => knots.map(([, value]) => value);
    const pressure = [...(segment.pressure ?? []), ...values(segment.pressures)];
    this.hold({ points: [], pressure, width: values(segment.widths) });
  }

  /** The samples that the engine has not answered yet, as lines. */
  get unanswered() {
    const { points, pressure } = this.ink;
    const tip = this.preview.at(-1) ?? this.segments.at(-1);
    const lines = [];
    for (let k = tip ? tip.last + 1 : 0; k < points.length; k++) {
      const start = (lines.at(-1) ?? tip)?.end ?? points[0];
      const ends = pressure && [pressure[Math.max(k - 1, 0)], pressure[k]];
      lines.push({ kind: k ? "line" : "dot", start, end: points[k], pressure: ends });
    }
    return lines;
  }
}

class Drawing {
  strokes = [];
  box = new Box();
  /** The pressure that is painted widest; 0 until there has been any. */
  fullPressure = 0;
  /** Of its final segments; null when they are to be counted again. */
  counts = null;

  constructor(heading, usualTolerance, name) {
    Object.assign(this, { heading, usualTolerance, name });
  }

  /** As the slider has it now. Ink with no samples cannot be segmented again. */
  get tolerance() {
    const { isPacked, tolerance } = this.heading;
    return isPacked ? tolerance : this.usualTolerance * settings.scale;
  }

  feel(pressure) {
    if (!(pressure > this.fullPressure)) return;
    this.fullPressure = pressure > 1 ? pressure * PRESSURE_HEADROOM : 1;
  }
}

export class Page {
  drawings = [];
  unfinished = new Set();
  /** The name of the one drawing to show, or null for all. */
  chosen = null;
  /** How the user has moved it: what lay at a pixel now lies at (x, y) + zoom × that. */
  camera = HOME;
  /** Rises whenever what would be saved changes. */
  version = 0;
  /** While the page is shown, this is told of each stroke that `grew` or is `spoilt`. */
  view = null;

  #named = new Map();
  #uses = new Map();

  /** Unless it `fits` its drawings to the paper, it shows them at their actual size. */
  constructor({ fits }) {
    this.fits = fits;
  }

  get shown() {
    return this.#named.has(this.chosen) ? [this.#named.get(this.chosen)] : this.drawings;
  }

  get isBlank() {
    return !this.drawings.some(({ strokes }) => strokes.length);
  }

  /** `heading` is a `drawing` event. Each drawing gets a name that no other has. */
  addDrawing(heading, usualTolerance) {
    const number = this.drawings.length + 1;
    const id = heading.drawing.length > LONGEST_ID ? `no. ${number}` : heading.drawing;
    const parts = new Set([heading.label?.slice(0, LONGEST_LABEL), id].filter(Boolean));
    const drawing = new Drawing(heading, usualTolerance, [...parts].join(" · "));
    const uses = (this.#uses.get(drawing.name) ?? 0) + 1;
    this.#uses.set(drawing.name, uses);
    if (uses > 1) drawing.name += ` (${uses})`;
    this.drawings.push(drawing);
    this.#named.set(drawing.name, drawing);
    if (drawing.name === this.chosen) this.view?.refresh();
    return drawing;
  }

  /** Empty the page of all but these drawings. */
  keepDrawings(drawings) {
    this.drawings = [];
    this.#named.clear();
    this.#uses.clear();
    this.unfinished.clear();
    for (const { heading, usualTolerance, fullPressure, strokes } of drawings) {
      const drawing = Object.assign(this.addDrawing(heading, usualTolerance), { fullPressure });
      for (const stroke of strokes) this.addStroke(Object.assign(stroke, { drawing }));
    }
    this.version++;
    this.view?.refresh();
  }

  addStroke(stroke) {
    stroke.drawing.strokes.push(stroke);
    if (!stroke.isFinished) this.unfinished.add(stroke);
    this.version++;
    this.#changed(stroke, stroke.ink.points.length || stroke.isFinished ? "spoilt" : "grew");
    return stroke;
  }

  setStrokes(drawing, strokes) {
    const [before, after] = [new Set(drawing.strokes), new Set(strokes)];
    drawing.strokes = [];
    drawing.box = new Box();
    for (const stroke of strokes) {
      if (!before.has(stroke)) this.addStroke(stroke);
      else drawing.strokes.push(stroke);
      drawing.box.join(stroke.box);
    }
    for (const stroke of before) {
      if (after.has(stroke)) continue;
      this.unfinished.delete(stroke);
      this.version++;
      this.#changed(stroke, "spoilt", false);
    }
  }

  /** `samples` has `points`, and a list for each track that they have. */
  addSamples(stroke, samples) {
    const { ink } = stroke;
    for (const track of TRACKS.filter((name) => samples[name] || ink[name])) {
      ink[track] ??= ink.points.map(() => null);
      samples.points.forEach((_, k) => ink[track].push(samples[track]?.[k] ?? null));
    }
    for (const point of samples.points) ink.points.push(point);
    stroke.hold(samples);
    this.version++;
    this.#changed(stroke, "grew");
  }

  setSnap(stroke, segments) {
    if (stroke.snap === segments) return;
    stroke.snap = segments;
    this.version++;
    this.#changed(stroke, "spoilt");
  }

  /** Take a `segment`, `preview`, `shape` or `stroke` event. */
  take(stroke, event) {
    stroke.preview = event.event === "preview" ? event.segments : [];
    if (event.event === "segment") stroke.addSegment(event);
    if (event.event === "shape") stroke.shape = pressed(event.segments, [stroke.ink]);
    if (event.event === "stroke") {
      stroke.isFinished = true;
      this.unfinished.delete(stroke);
      this.version++;
    }
    // Ink that shows its seams was painted a piece at a time, and is now painted whole.
    const hasSeams = ["opacity", "dash", "cap", "fill"].some((name) => name in stroke.style);
    const isSpoilt = stroke.isFinished && (stroke.shape || hasSeams);
    this.#changed(stroke, isSpoilt ? "spoilt" : "grew", this.fits);
  }

  /** Turn every drawing upside down. */
  flip() {
    for (const { heading } of this.drawings) heading.y_up = !heading.y_up;
    this.version++;
    this.view?.refresh();
  }

  /** Make way for the events of these strokes to come again. */
  reopen(strokes) {
    for (const stroke of strokes) {
      const blank = { segments: [], counts: noCounts(), preview: [], shape: null };
      Object.assign(stroke, blank, { isFinished: false });
      this.#changed(stroke, "spoilt", false);
    }
    const all = this.drawings.flatMap((drawing) => drawing.strokes);
    this.unfinished = new Set(all.filter(({ isFinished }) => !isFinished));
  }

  #changed(stroke, how, mayHaveGrown = true) {
    if (mayHaveGrown) stroke.drawing.box.join(stroke.box);
    stroke.drawing.counts = null;
    this.view?.[how](stroke);
  }

  /** Of what is shown. Previews count too, so that the figures run while the pen moves. */
  get counts() {
    const [counts, { shown }] = [noCounts(), this];
    for (const drawing of shown) {
      if (drawing.counts?.snapAll !== switches.snapAll) {
        const own = noCounts();
        for (const { standIn, counts } of drawing.strokes) {
          add(own, standIn ? { ...noCounts(), samples: counts.samples } : counts);
          if (standIn) count(own, standIn);
        }
        drawing.counts = { ...own, snapAll: switches.snapAll };
      }
      add(counts, drawing.counts);
    }
    for (const { drawing, preview, snap } of this.unfinished) {
      if (!snap && (shown === this.drawings || drawing === shown[0])) count(counts, preview);
    }
    return counts;
  }
}
