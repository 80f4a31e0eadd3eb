// What is on screen, as a file: a picture made here, or packed ink made by the server.

import { post, settings } from "./link.js";
import { Box, switches } from "./page.js";
import { svgElement, svgPaths } from "./stream-seg.js";

const MARGIN = 4; // pixels, for the width of a line
const LEAST_REST = 200; // milliseconds between packings
const SAMPLES_A_MILLISECOND = 50; // of more rest, so that a full page leaves the server free

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The paper as SVG, at its size on screen, and grown to hold all the ink. It needs no server. */
export function picture(view) {
  const { brush, page } = view;
  const all = new Box().hold([0, 0]).hold([view.width, view.height]);
  const groups = page.shown.map((drawing) => {
    const place = view.placeOf(drawing);
    if (drawing.strokes.length) all.join(place.boxOnScreen(drawing.box, MARGIN));
    const { background, drawing: id } = drawing.heading;
    const accuracy = Math.min(0.05, (drawing.tolerance * place.scale) / 10);
    const paths = drawing.strokes.flatMap((stroke) => {
      const whole = () => [...stroke.segments, ...stroke.preview, ...stroke.unanswered];
      const options = { ...brush.inkOf(place, stroke), accuracy };
      return svgPaths(stroke.standIn ?? whole(), options);
    });
    const { caption, ...cell } = place.cell;
    const paper = background ? [svgElement("rect", { ...cell, fill: background })] : [];
    const children = [...paper, ...paths.map((path) => svgElement("path", path))];
    return svgElement("g", { "data-drawing": id }, children);
  });
  const [width, height] = [all.right - all.left, all.bottom - all.top];
  const frame = { width, height, viewBox: `${all.left} ${all.top} ${width} ${height}` };
  const text = svgElement("svg", { xmlns: "http://www.w3.org/2000/svg", ...frame }, groups);
  return new Blob([text], { type: "image/svg+xml" });
}

/** Packs the ink whenever it has changed and the pen rests, so that its size is the real one. */
export class Packer {
  #view;
  /** The last `file` that was made, and the `state` of the page then. */
  #made = { state: [] };
  #tried = [];
  #timer = 0;
  #due = Infinity;

  constructor(view) {
    this.#view = view;
  }

  /** The `blob` of the drawings on screen and the `sampleBytes` it stands for; maybe a little old. */
  get latest() {
    return this.#isNow(this.#made.state, 2) ? this.#made.file : null;
  }

  get isCurrent() {
    return this.#isNow(this.#made.state);
  }

  /** Call after each frame, with a test of whether the pen is down. */
  follow(isBusy) {
    if (this.#isNow(this.#tried) || isBusy()) return;
    const rest = LEAST_REST + this.#view.page.counts.samples / SAMPLES_A_MILLISECOND;
    if (performance.now() + rest >= this.#due) return;
    clearTimeout(this.#timer);
    this.#due = performance.now() + rest;
    this.#timer = setTimeout(async () => {
      if (!isBusy()) await this.blob().catch(() => (this.#made = { state: [] }));
      this.#due = Infinity;
      this.#view.requestFrame();
    }, rest);
  }

  async blob() {
    if (this.isCurrent) return this.latest.blob;
    const { page } = this.#view;
    const state = (this.#tried = this.#state);
    const described = (stroke) => {
      const { ink, style, segments } = stroke;
      return { ...ink, style, segments: stroke.standIn ?? (ink.points[0] ? null : segments) };
    };
    const shown = page.shown.map((drawing) => ({
      ...drawing.heading,
      tolerance: drawing.tolerance,
      strokes: drawing.strokes.map(described),
    }));
    const response = await post("pack", shown);
    const blob = await response.blob();
    const sampleBytes = Number(response.headers.get("Sample-Bytes"));
    this.#made = { state, file: { blob, sampleBytes } };
    return blob;
  }

  /** The first two say which drawings are shown. */
  get #state() {
    const { page } = this.#view;
    return [page, page.chosen, page.version, switches.snapAll, settings.scale, settings.joints];
  }

  #isNow(state, parts = Infinity) {
    return this.#state.slice(0, parts).every((value, k) => value === state[k]);
  }
}
