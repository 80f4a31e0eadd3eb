// What is on screen, as a file: a picture made here, or packed ink made by the server.

import { post, settings } from "./link.js";
import { svgElement, svgPaths } from "./stream-seg.js";

const LEAST_REST = 200; // milliseconds between packings
const SAMPLES_A_MILLISECOND = 50; // of more rest, so that a full page leaves the server free

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The paper as SVG, at its size on screen. It needs no server. */
export function picture(view) {
  const { brush, page, width, height } = view;
  const groups = page.shown.map((drawing) => {
    const place = view.placeOf(drawing);
    const { tolerance, background, drawing: id } = drawing.heading;
    const accuracy = Math.min(0.05, (tolerance * place.scale) / 10);
    const paths = drawing.strokes.flatMap((stroke) => {
      const whole = () => [...stroke.segments, ...stroke.preview, ...stroke.unanswered];
      const options = { ...brush.inkOf(place, stroke), accuracy };
      return svgPaths(brush.snapOf(stroke) ?? whole(), options);
    });
    const { caption, ...cell } = place.cell;
    const paper = background ? [svgElement("rect", { ...cell, fill: background })] : [];
    const children = [...paper, ...paths.map((path) => svgElement("path", path))];
    return svgElement("g", { "data-drawing": id }, children);
  });
  const frame = { width, height, viewBox: `0 0 ${width} ${height}` };
  const text = svgElement("svg", { xmlns: "http://www.w3.org/2000/svg", ...frame }, groups);
  return new Blob([text], { type: "image/svg+xml" });
}

/** Packs the ink whenever it has changed and the pen rests, so that its size is the real one. */
export class Packer {
  /** The last that was made: its `blob`, and the `sampleBytes` that it stands for. */
  latest = null;

  #view;
  #tried = [];
  #made = [];
  #timer = 0;

  constructor(view) {
    this.#view = view;
  }

  get isCurrent() {
    return this.#isNow(this.#made);
  }

  /** Call after each frame, with a test of whether the pen is down. */
  follow(isBusy) {
    if (this.#timer || this.#isNow(this.#tried) || isBusy()) return;
    this.#timer = setTimeout(
      async () => {
        if (!isBusy()) await this.file().catch(() => (this.latest = null));
        this.#timer = 0;
        this.#view.requestFrame();
      },
      LEAST_REST + this.#view.page.counts.samples / SAMPLES_A_MILLISECOND,
    );
  }

  async file() {
    if (this.isCurrent && this.latest) return this.latest.blob;
    const { brush, page } = this.#view;
    const state = (this.#tried = this.#state);
    const drawings = page.shown.map(({ heading, strokes }) => ({
      heading,
      strokes: strokes.map((stroke) => {
        const segments =
          brush.snapOf(stroke) ?? (stroke.ink.points.length ? null : stroke.segments);
        return { ...stroke.ink, style: stroke.style, segments };
      }),
    }));
    const response = await post("pack", drawings);
    const blob = await response.blob();
    this.latest = { blob, sampleBytes: Number(response.headers.get("Sample-Bytes")) };
    this.#made = state;
    return blob;
  }

  get #state() {
    const { brush, page } = this.#view;
    return [page, page.version, page.chosen, brush.snapAll, settings.scale, settings.joints];
  }

  #isNow(state) {
    return this.#state.every((value, k) => value === state[k]);
  }
}
