// The boards that show a source. The server sends all its ink again on each connection.

import { Link, post } from "./link.js";
import { Page, Stroke } from "./page.js";

class Watching {
  page = new Page({ fits: true });
  notice = "";

  /** For each name: its latest `drawing` event, its drawing, and its open stroke. */
  #pens = new Map();
  #scale = 1;

  constructor(name, changed) {
    this.name = name;
    this.link = new Link(this, changed);
  }

  /** Begin again, after any drawings that the server will not send. */
  restart(scale, drawings = []) {
    this.#scale = scale;
    this.#pens.clear();
    this.page.keepDrawings(drawings);
  }

  take(event) {
    const { page } = this;
    const pen = this.#pens.get(event.drawing);
    if (event.event === "drawing") {
      return this.#pens.set(event.drawing, { drawing: pen?.drawing, heading: event });
    }
    if (!pen.stroke && ["shape", "stroke"].includes(event.event)) return; // the rest is cleared
    // A name that counts from zero again is a new drawing.
    if (!pen.drawing || (!pen.stroke && event.stroke === 0)) {
      const { isPacked } = this;
      const usualTolerance = pen.heading.tolerance / (isPacked ? 1 : this.#scale);
      pen.drawing = page.addDrawing({ ...pen.heading, isPacked }, usualTolerance);
    }
    pen.stroke ??= page.addStroke(new Stroke(pen.drawing, { points: [], style: event.style }));
    if (event.event === "samples") page.addSamples(pen.stroke, event);
    else page.take(pen.stroke, event);
    if (event.event === "stroke") pen.stroke = null;
  }
}

/** A broker, a tablet or a pipe. Every tab sees the same ink, which the server keeps. */
export class Feed extends Watching {
  hint = "Waiting for ink";
  query = { board: "source" };
  canUndo = false;

  #run = null;
  #earlier = [];
  #room = 0;

  greeted({ source, run, kept, clears, notice }, scale) {
    if (source?.name !== this.name) return;
    // What an earlier server showed is now nowhere else.
    if (run !== this.#run) [this.#run, this.#earlier] = [run, this.page.drawings];
    [this.#room, this.canUndo, this.notice] = [2 * kept, clears > 0, notice];
    this.restart(scale, clears ? [] : this.#earlier);
  }

  take(event) {
    super.take(event);
    // An endless feed must not fill the tab's memory: start again from what the server keeps.
    if (event.event !== "preview") this.#room -= 1 + (event.points?.length ?? 0);
    if (this.#room >= 0) return;
    this.#room = Infinity;
    this.link.connect();
  }

  clear() {
    return post("clear");
  }

  undo() {
    return post("unclear");
  }
}

/** A file, which is played for this tab alone: the server's own, or else these `bytes`. */
export class Recording extends Watching {
  isPlaying = true;
  isPacked = false;

  #bytes;
  /** How many strokes have been seen. A new connection gets those at once. */
  #seen;
  #seenBeforeClear = null;
  #taken = 0;

  constructor(name, changed, bytes = null) {
    super(name, changed);
    this.#bytes = bytes;
    this.#seen = bytes ? Infinity : 0;
  }

  get hint() {
    if (this.canUndo) return "Press Play to see it again";
    return this.isPlaying ? "Reading…" : "No ink was found in this file";
  }

  get query() {
    const board = this.#bytes ? { board: "file", name: this.name } : { board: "source" };
    return { ...board, rush: Math.min(this.#seen, Number.MAX_SAFE_INTEGER) };
  }

  get canUndo() {
    return this.#seenBeforeClear !== null;
  }

  greeted({ source }, scale) {
    if (!this.#bytes && source?.name !== this.name) return;
    if (this.canUndo) return this.link.close();
    if (this.#bytes) this.link.send(this.#bytes);
    [this.isPlaying, this.notice, this.#taken] = [true, "", 0];
    this.restart(scale);
  }

  /** Whether it `isPacked` and `isPlaying`, the `fileBytes` of a .sseg, and any `notice`. */
  hear(news) {
    Object.assign(this, news);
  }

  take(event) {
    super.take(event);
    if (event.event === "stroke") this.#seen = Math.max(this.#seen, ++this.#taken);
  }

  /** Play it at its own pace, after so many strokes. */
  play(seen = 0) {
    [this.#seen, this.#seenBeforeClear] = [seen, null];
    this.link.connect();
  }

  clear() {
    this.link.close();
    [this.isPlaying, this.notice, this.#seenBeforeClear] = [false, "", this.#seen];
    this.restart(1);
  }

  undo() {
    this.play(this.#seenBeforeClear);
  }
}
