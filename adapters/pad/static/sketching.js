// The board for drawing by hand. What it shows follows from a list of steps, each of which
// `clears` it, adds `inks`, or is a `snap` of some `strokes` to `segments`, or each to its
// share of the `parts`.

import { post } from "./link.js";
import { Page, Stroke } from "./page.js";
import { pressed } from "./pressing.js";
import { Segmenting } from "./segmenting.js";
import { unpack } from "./stream-seg.js";

const STROKES_A_FIGURE = 8; // a snap looks back over so many
const LEAST_FIGURE = 24; // pixels across; a pen that lingers on a small letter means no shape
const HIDDEN = []; // in place of a figure's strokes but the last
const NOT_KEPT = "This browser will not keep your ink. Save it before you leave.";

export class Sketching {
  name = "Your drawing";
  hint = "Draw here with a pen, a finger or a mouse.\nHold still at the end to snap a shape.";
  unit = "px";
  page = new Page({ fits: false });
  /** Of new strokes; null for that of the text. */
  colour = null;

  #sheet;
  #drawing;
  #segmenting;
  #strokeOf = new WeakMap();
  /** While the pen is down: the `step` that it makes, its open `stroke`, and any `snap`. */
  #pen = null;
  /** The snaps that a later one may take into a larger figure: lone lines and arcs. */
  #loose = new WeakSet();

  constructor(sheet, changed) {
    this.#sheet = sheet;
    const heading = { drawing: "pad", label: null, unit: null, y_up: false };
    this.#drawing = this.page.addDrawing(heading, 1);
    this.#drawing.fullPressure = 1;
    this.#segmenting = new Segmenting(this.page, this.#drawing, changed);
    this.link = this.#segmenting.link;
    this.#show();
  }

  get notice() {
    return this.#sheet.hasFailed ? NOT_KEPT : "";
  }

  /** Whether it began as a saved drawing, whose tolerance and joints it keeps. */
  get isPacked() {
    return Boolean(this.#drawing.heading.isPacked);
  }

  get isBusy() {
    return this.#pen !== null;
  }

  get canUndo() {
    return this.isBusy || this.#sheet.canUndo;
  }

  get canRedo() {
    return !this.isBusy && this.#sheet.canRedo;
  }

  undo() {
    this.#change(() => this.#sheet.move(-1));
  }

  redo() {
    this.#change(() => this.#sheet.move(1));
  }

  clear() {
    this.#change(() => this.#sheet.add({ clears: true }));
  }

  /** Put a drawing, unpacked from these bytes, in place of what is there. */
  open({ strokes }, bytes) {
    const inks = strokes.map((segments) => ({ points: [], segments }));
    const opened = btoa(Array.from(new Uint8Array(bytes), (b) => String.fromCharCode(b)).join(""));
    this.#change(() => this.#sheet.add({ clears: true, inks, opened }));
  }

  begin() {
    this.#pen = { step: { inks: [] }, stroke: null, snap: null, holds: 0 };
  }

  /** Each sample has a `point` on the page, a `time` in milliseconds, and maybe `pressure`. */
  move(samples) {
    const pen = this.#pen;
    if (!pen) return;
    if (!pen.stroke) {
      const ink = { points: [], ...(this.colour && { style: { color: this.colour } }) };
      pen.step.inks.push(ink);
      pen.stroke = this.page.addStroke(this.#stroke(ink));
    }
    const rounded = (value, steps) => Math.round(value * steps) / steps;
    const pressure = samples.map(({ pressure }) => rounded(pressure, 1e4));
    this.page.addSamples(pen.stroke, {
      points: samples.map(({ point }) => point.map((value) => rounded(value, 100))),
      time: samples.map(({ time }) => rounded((time - this.#sheet.began) / 1000, 1e4)),
      pressure: "pressure" in samples[0] ? pressure : null,
    });
    this.#segmenting.extend(pen.stroke, pen.stroke.ink.points.length - samples.length);
  }

  /** The pen has gone over the paper's edge. If it comes back, that is another stroke. */
  leave() {
    this.#segmenting.lift();
    if (this.#pen) this.#pen.stroke = null;
  }

  /** The pen has been still for its last `resting` samples. */
  async hold(resting) {
    const pen = this.#pen;
    if (!pen?.stroke) return;
    const holds = ++pen.holds;
    const snap = await this.#findSnap(pen.stroke, resting).catch(() => null);
    if (!snap || pen.holds !== holds) return;
    if (pen === this.#pen) pen.snap = snap;
    else if (!this.#pen && this.#sheet.done.at(-1) === pen.step) this.#sheet.add({ snap });
    this.#show();
  }

  /** The pen has moved on after it was held. */
  stir() {
    if (!this.#pen) return;
    this.#pen.holds++;
    this.#pen.snap = null;
    this.#show();
  }

  end() {
    if (!this.#pen) return;
    for (const step of this.#stepsOfPen()) this.#sheet.add(step);
    this.discard();
  }

  /** Forget whatever the pen has made that is not on the sheet. */
  discard() {
    this.#segmenting.lift();
    this.#pen = null;
    this.#show();
  }

  async #findSnap(last, resting) {
    const { left, top, right, bottom } = last.box;
    if (Math.hypot(right - left, bottom - top) < LEAST_FIGURE) return null;
    const all = this.#drawing.strokes;
    const isFree = ({ ink, snap }) => ink.points.length && (!snap || this.#loose.has(snap));
    const recent = all.slice(-STROKES_A_FIGURE).filter(isFree);
    const points = recent.map(({ ink }) => ink.points.slice());
    points.at(-1).splice(-resting, resting - 1);
    const figure = await (await post("figure", points)).json();
    if (!figure) return null;
    const inks = figure.strokes.map((k) => recent[k].ink);
    const strokes = figure.strokes.map((k) => all.indexOf(recent[k]));
    const { shape, segments, parts } = figure;
    if (inks.every(({ style }) => style?.color === inks[0].style?.color)) {
      return { shape, strokes, segments: pressed(segments, inks) };
    }
    return { shape, strokes, parts: parts.map((part, k) => pressed(part, [inks[k]])) };
  }

  #change(change) {
    this.end();
    const { opened } = this.#drawing.heading;
    change();
    this.#show();
    this.#segmenting.catchUp(opened !== this.#drawing.heading.opened);
  }

  #stepsOfPen() {
    const { step, snap } = this.#pen ?? {};
    return [...(step?.inks.length ? [step] : []), ...(snap ? [{ snap }] : [])];
  }

  #stroke(ink) {
    if (!this.#strokeOf.has(ink)) this.#strokeOf.set(ink, new Stroke(this.#drawing, ink));
    return this.#strokeOf.get(ink);
  }

  #show() {
    const all = [...this.#sheet.done, ...this.#stepsOfPen()];
    const cleared = all.findLastIndex(({ clears }) => clears);
    const steps = all.slice(Math.max(cleared, 0));
    const strokes = steps.flatMap(({ inks = [] }) => inks.map((ink) => this.#stroke(ink)));
    const snaps = new Map();
    for (const { strokes, segments, parts, shape } of steps.flatMap(({ snap }) => snap ?? [])) {
      strokes.forEach((number, k) => snaps.set(number, parts?.[k] ?? HIDDEN));
      if (segments) snaps.set(Math.max(...strokes), segments);
      if (strokes.length === 1 && ["line", "arc"].includes(shape)) this.#loose.add(segments);
    }
    const { heading } = this.#drawing;
    if (heading.opened !== steps[0]?.opened) Object.assign(heading, termsOf(steps[0]?.opened));
    this.page.setStrokes(this.#drawing, strokes);
    strokes.forEach((stroke, number) => this.page.setSnap(stroke, snaps.get(number) ?? null));
    this.page.view?.requestFrame();
  }
}

/** What a drawing's heading takes from the saved file, in base 64, that it was opened from. */
function termsOf(opened) {
  const saved = opened && unpack(Uint8Array.from(atob(opened), (byte) => byte.charCodeAt(0)))[0];
  return {
    opened,
    isPacked: Boolean(saved),
    tolerance: saved?.tolerance,
    settings: saved?.settings,
  };
}
