// Having the server segment the strokes that are drawn here. It keeps nothing between connections.

import { Link } from "./link.js";

const SAMPLES_A_MESSAGE = 2000; // a fifth of the server's limit
const PEN_UP = { down: false };

export class Segmenting {
  #page;
  #drawing;
  #open = null;
  /** The strokes that this connection was given, by the number it knows them by. */
  #sent = [];
  /** The `strokes` sent again, how many `samples` the last had, and their `events` so far. */
  #backlog = null;

  constructor(page, drawing, changed) {
    this.#page = page;
    this.#drawing = drawing;
    this.link = new Link(this, changed);
  }

  /** Ink that is added to a saved drawing is fitted as that was. */
  get query() {
    const { isPacked, tolerance, settings } = this.#drawing.heading;
    const joints = settings?.joints;
    return { board: "drawing", ...(isPacked && { tolerance }), ...(joints && { joints }) };
  }

  greeted({ tolerance }) {
    this.#drawing.usualTolerance = tolerance;
    this.#sent = this.#drawing.strokes.filter(({ ink }) => ink.points.length);
    const samples = this.#sent.at(-1)?.ink.points.length;
    this.#backlog = samples ? { strokes: [...this.#sent], samples, events: [] } : null;
    for (const stroke of this.#sent) {
      this.#send(stroke, 0);
      if (stroke !== this.#open) this.link.send(PEN_UP);
    }
  }

  /** The old picture stays until the new one is whole, so it is painted once and never blinks. */
  take(event) {
    if (event.event === "drawing") return;
    if (!this.#backlog) return this.#page.take(this.#sent[event.stroke], event);
    const { strokes, samples, events } = this.#backlog;
    events.push(event);
    const isPreviewed = event.event === "preview" && event.segments.at(-1)?.last + 1 >= samples;
    if (event.stroke === strokes.length - 1 && (isPreviewed || event.event === "stroke")) {
      this.#backlog = null;
      this.#page.reopen(strokes);
      for (const held of events) this.take(held);
    }
  }

  /** A stroke has new samples, from this one on. */
  extend(stroke, from) {
    if (stroke !== this.#open) this.#sent.push((this.#open = stroke));
    this.#send(stroke, from);
  }

  lift() {
    if (this.#open) this.link.send(PEN_UP);
    this.#open = null;
  }

  /** Start again if the query is new, or strokes have come back from an earlier connection. */
  catchUp(mustRefit) {
    const sent = new Set(this.#sent);
    const isStale = (stroke) => stroke.ink.points.length && !sent.has(stroke);
    if (mustRefit || this.#drawing.strokes.some(isStale)) this.link.connect();
  }

  #send({ ink: { points, time, pressure } }, from) {
    for (; from < points.length; from += SAMPLES_A_MESSAGE) {
      const sample = ([x, y], k) => ({ x, y, t: time[from + k], pressure: pressure?.[from + k] });
      this.link.send(points.slice(from, from + SAMPLES_A_MESSAGE).map(sample));
    }
  }
}
