// How ink looks on the pad. Sizes are in CSS pixels.

import { LEAST_MARK_SIZE } from "./layout.js";
import { switches } from "./page.js";
import { drawStroke } from "./stream-seg.js";

const LINE = 2;
const NIB = 3.5; // this and the next two are radii
const CORNER = 3;
const SMOOTH_JOINT = 1.1;
const SAMPLE = 2;
const ROOM_FOR_A_JOINT = 40; // a shorter segment gets a smaller mark, or small letters would be hidden
export const REACH = CORNER + LINE;
const NEARLY_BLACK = /^#([0-3].){3}$/;

export class Brush {
  readColours() {
    const style = getComputedStyle(document.body);
    const names = "paper edge text quiet sample preview dot line arc conic shape".split(" ");
    this.colours = Object.fromEntries(
      names.map((key) => [key, style.getPropertyValue(`--${key}`)]),
    );
    this.font = `12px ${style.fontFamily}`;
    this.isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  }

  /** The options with which stream-seg.js draws a stroke as plain ink. */
  inkOf(place, { style, drawing: { fullPressure } }) {
    return { view: place, style, width: LINE * place.markSize, fullPressure };
  }

  /** Paint what is final, leaving out the samples and segments that are `done` already. */
  paintSettled(context, place, stroke, done = { samples: 0, segments: 0 }) {
    const snap = stroke.standIn;
    const segments = snap ?? stroke.segments.slice(done.segments);
    if (!switches.overlay) return this.#paintInk(context, place, stroke, segments);
    this.#paintSamples(context, place, stroke.ink.points.slice(done.samples));
    for (const segment of segments) {
      this.#paintInk(context, place, stroke, [segment], snap ? "shape" : segment.kind);
    }
    // At the least size, joints would hide the ink.
    if (place.markSize > LEAST_MARK_SIZE) this.#paintJoints(context, place, segments);
  }

  /** Paint the preview, and beyond it the samples that the engine has not answered yet. */
  paintMoving(context, place, stroke) {
    if (stroke.snap) return;
    const segments = [...stroke.preview, ...stroke.unanswered];
    this.#paintInk(context, place, stroke, segments, switches.overlay ? "preview" : null);
    if (switches.overlay && stroke.ink.points.length) {
      const nib = place.toScreen(stroke.ink.points.at(-1));
      this.#paintSpot(context, nib, NIB * place.markSize, "preview");
    }
  }

  /** The colour of the paper goes under what is painted already. */
  paintPaper(context, { x, y, width, height }, { background }) {
    if (switches.overlay || !background) return;
    context.globalCompositeOperation = "destination-over";
    context.fillStyle = background;
    context.fillRect(x, y, width, height);
    context.globalCompositeOperation = "source-over";
  }

  paintCell(context, { x, y, width, height, caption }, text) {
    context.strokeStyle = this.colours.edge;
    context.lineWidth = 1;
    context.strokeRect(x - 0.5, y - 0.5, width, height);
    context.fillStyle = this.colours.quiet;
    context.font = this.font;
    if (caption) context.fillText(text, x + 10, y + caption - 2);
  }

  /** In the stroke's own colour, unless that of a `key` is asked for. */
  #paintInk(context, place, stroke, segments, key = null) {
    const options = this.inkOf(place, stroke);
    const { width, opacity, color = "#000000" } = options.style;
    const wouldHide = this.isDark && !stroke.drawing.heading.background && NEARLY_BLACK.test(color);
    if (key) options.style = { width, opacity };
    else if (wouldHide) options.style = { ...options.style, color: null };
    drawStroke(context, segments, { ...options, color: this.colours[key ?? "text"] });
  }

  #paintSamples(context, place, points) {
    const side = SAMPLE * place.markSize;
    let painted = [Infinity, Infinity];
    context.globalCompositeOperation = "destination-over";
    context.fillStyle = this.colours.sample;
    for (const point of points) {
      const [x, y] = place.toScreen(point);
      if (Math.abs(x - painted[0]) + Math.abs(y - painted[1]) < side) continue;
      context.fillRect(x - side / 2, y - side / 2, side, side);
      painted = [x, y];
    }
    context.globalCompositeOperation = "source-over";
  }

  /** A ring at each corner and at the stroke's start, and a speck where the chain is smooth. */
  #paintJoints(context, { toScreen, scale, markSize }, segments) {
    for (const { kind, start, end, smooth, radius = 0, sweep = 0 } of segments) {
      if (kind === "dot") continue;
      const chord = Math.hypot(end[0] - start[0], end[1] - start[1]);
      const length = Math.max(chord, radius * Math.abs(sweep));
      const size = Math.min(markSize, Math.max((scale * length) / ROOM_FOR_A_JOINT, 0.4));
      const [at, middle] = [toScreen(start), (smooth ? SMOOTH_JOINT : CORNER) * size];
      this.#paintSpot(context, at, middle + 0.7 * size, "text");
      if (!smooth) this.#paintSpot(context, at, middle - 0.7 * size, "paper");
    }
  }

  #paintSpot(context, [x, y], radius, key) {
    context.fillStyle = this.colours[key];
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }
}
