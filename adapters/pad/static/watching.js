// The boards that show a source. The server sends all its ink again on each connection.

import { Link, post, settings } from "./link.js";
import { Page, Stroke } from "./page.js";

class Watching {
  page = new Page({ fits: true });
  notice = "";
  /** The notice that the user has put away. */
  dismissed = "";
  /** Whether the user has turned the ink upside down. */
  isFlipped = false;

  /** For each name: its latest `drawing` event, its drawing, and its open stroke. */
  #pens = new Map();
  #scale = 1;
  #replayed = null;

  constructor(name, changed) {
    this.name = name;
    this.link = new Link(this, changed);
  }

  flip() {
    this.isFlipped = !this.isFlipped;
    this.page.flip();
  }

  /** Any `notice`, and whatever else the server has to say of the source. */
  hear(news) {
    Object.assign(this, news);
  }

  /** Begin again, after any drawings that the server will not send. */
  restart(scale, drawings = []) {
    [this.#scale, this.#replayed] = [scale, null];
    this.#pens.clear();
    this.page.keepDrawings(drawings);
  }

  /** Empty one drawing, for its ink to come again in the same place. */
  replay(drawing) {
    const { box } = drawing;
    this.#replayed = drawing;
    this.#pens.clear();
    this.page.setStrokes(drawing, []);
    drawing.box = box;
  }

  take(event) {
    const { page } = this;
    const pen = this.#pens.get(event.drawing);
    if (event.event === "drawing") {
      return this.#pens.set(event.drawing, { drawing: pen?.drawing, heading: event });
    }
    if (event.event === "eraser") return;
    if (!pen.stroke && ["shape", "stroke"].includes(event.event)) return; // the rest is cleared
    // A name that counts from zero again is a new drawing.
    if (!pen.drawing || (!pen.stroke && event.stroke === 0)) {
      const { isPacked } = this;
      const usualTolerance = pen.heading.tolerance / (isPacked ? 1 : this.#scale);
      const heading = { ...pen.heading, isPacked, y_up: pen.heading.y_up !== this.isFlipped };
      pen.drawing = this.#replayed ?? page.addDrawing(heading, usualTolerance);
    }
    pen.stroke ??= page.addStroke(new Stroke(pen.drawing, { points: [], style: event.style }));
    if (event.event === "samples") page.addSamples(pen.stroke, event);
    else page.take(pen.stroke, event);
    if (event.event === "stroke") pen.stroke = null;
  }
}

/** A broker, a tablet or a pipe. Every tab sees the same ink, which the server keeps. */
export class Feed extends Watching {
  query = { board: "source" };
  canUndo = false;
  hasEnded = false;
  /** Names the server that sent the ink. */
  run = null;

  #earlier = [];
  #room = 0;

  get hint() {
    return this.hasEnded ? "No more ink will come" : "Waiting for ink";
  }

  /** Whether it has ink that the server of this `run` could not send again. */
  outlasts(run) {
    return !this.page.isBlank && (run !== this.run || this.#earlier.length > 0);
  }

  greeted({ source, run, kept, clears }, scale) {
    if (source?.name !== this.name) return;
    // What an earlier server showed is now nowhere else.
    if (run !== this.run) [this.run, this.#earlier] = [run, this.page.drawings];
    [this.#room, this.canUndo] = [2 * kept, clears > 0];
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
  /** The size of a .sseg file. */
  fileBytes = null;

  #bytes;
  /** How many strokes have been seen. A new connection gets those at once. */
  #seen;
  #seenBeforeClear = null;
  #taken = 0;
  /** The `number` of the one drawing that is being played again, and the `settings` of the rest. */
  #only = null;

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
    if (this.#only && this.#only.settings !== JSON.stringify(settings)) {
      [this.#only, this.#seen] = [null, Infinity];
    }
    const only = this.#only && { only: this.#only.number };
    const board = this.#bytes ? { board: "file", name: this.name } : { board: "source" };
    return { ...board, ...only, rush: Math.min(this.#seen, Number.MAX_SAFE_INTEGER) };
  }

  get canUndo() {
    return this.#seenBeforeClear !== null;
  }

  greeted({ source }, scale) {
    if (!this.#bytes && source?.name !== this.name) return;
    if (this.canUndo) return this.link.close();
    if (this.#bytes) this.link.send(this.#bytes);
    [this.isPlaying, this.notice, this.#taken] = [true, "", 0];
    if (this.#only) this.replay(this.page.drawings[this.#only.number]);
    else this.restart(scale);
  }

  take(event) {
    super.take(event);
    if (event.event === "stroke") this.#seen = Math.max(this.#seen, ++this.#taken);
  }

  /** Play what is shown at its own pace or, if it is playing, skip to its end. */
  play() {
    const { drawings, shown } = this.page;
    const only = { number: drawings.indexOf(shown[0]), settings: JSON.stringify(settings) };
    if (!this.isPlaying) this.#only = shown === drawings ? null : only;
    this.#playAfter(this.isPlaying ? Infinity : 0);
  }

  #playAfter(seen) {
    [this.#seen, this.#seenBeforeClear] = [seen, null];
    this.link.connect();
  }

  clear() {
    this.link.close();
    if (this.#only) [this.#only, this.#seen] = [null, Infinity];
    [this.isPlaying, this.notice, this.#seenBeforeClear] = [false, "", this.#seen];
    this.restart(1);
  }

  undo() {
    this.#playAfter(this.#seenBeforeClear);
  }
}
