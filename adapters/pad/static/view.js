// Two canvases. Final ink is added to the lower one, and only a spoilt part is painted again;
// the upper one is wiped each frame. So a frame costs the same however much is on the page.

import { Brush, REACH } from "./brush.js";
import { actualSize, cameraFor, fitted, grid } from "./layout.js";
import { Box, HOME } from "./page.js";
import { boundsOf } from "./stream-seg.js";

const MOST_SCALE = 8; // the end of the tolerance slider
const [LEAST_ZOOM, MOST_ZOOM] = [1 / 16, 256];
const SLOW_FRAME = 40; // milliseconds. A page that takes longer is moved as a picture until it rests
const REST = 150;

export class View {
  brush = new Brush();

  #paper;
  #settled;
  #moving;
  #afterFrame;
  #frame = 0;
  #cells = null;
  #cellOf = new Map();
  /** For each drawing, its place before the camera moves it, and after. */
  #homes = new Map();
  #places = new Map();
  /** The camera that the canvases show, and how long it took to paint all through it. */
  #camera = HOME;
  #cost = 0;
  #resting = 0;
  #grown = new Set();
  #spoilt = new Set();
  /** For each stroke, how much of it is painted, and the box of any snap that was. */
  #painted = new WeakMap();

  constructor(paper, page, afterFrame) {
    this.page = page;
    this.#paper = paper;
    this.#afterFrame = afterFrame;
    const canvases = [...paper.querySelectorAll("canvas")];
    [this.#settled, this.#moving] = canvases.map((canvas) => canvas.getContext("2d"));
    new ResizeObserver(() => this.refresh()).observe(paper);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.refresh());
    this.#followPixelRatio();
  }

  show(page) {
    this.page.view = null;
    this.page = page;
    page.view = this;
    this.refresh();
  }

  grew(stroke) {
    this.#grown.add(stroke);
    this.requestFrame();
  }

  spoilt(stroke) {
    this.#spoilt.add(stroke);
    this.requestFrame();
  }

  /** Lay out and paint everything afresh. */
  refresh() {
    this.#cells = null;
    this.requestFrame();
  }

  requestFrame() {
    this.#frame ||= requestAnimationFrame(() => this.#paint());
  }

  /** Zoom by a factor about a pixel, and then shift. */
  move(factor, [x, y] = [this.width / 2, this.height / 2], [dx, dy] = [0, 0]) {
    const { camera, fits } = this.page;
    const least = fits ? 1 : Math.min(LEAST_ZOOM, camera.zoom);
    const zoom = Math.min(Math.max(camera.zoom * factor, least), MOST_ZOOM);
    const along = (at, shift, before, side) => {
      const after = at + shift + ((before - at) * zoom) / camera.zoom;
      return fits ? Math.min(0, Math.max(after, side * (1 - zoom))) : after;
    };
    const [across, down] = [
      along(x, dx, camera.x, this.width),
      along(y, dy, camera.y, this.height),
    ];
    this.page.camera = { zoom, x: across, y: down };
    if (this.#cost < SLOW_FRAME) return this.requestFrame();
    const by = zoom / this.#camera.zoom;
    this.#transform(
      `matrix(${[by, 0, 0, by, across - by * this.#camera.x, down - by * this.#camera.y]})`,
    );
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => this.requestFrame(), REST);
  }

  /** Show all the ink. */
  fit() {
    const { fits, drawings } = this.page;
    this.page.camera = fits ? HOME : cameraFor(drawings[0].box, this.width, this.height);
    this.requestFrame();
  }

  /** Whether there is ink to draw on, but none of it is on the paper. */
  get isAstray() {
    const [[drawing], paper] = [this.page.shown, this.#paperBox];
    const isSeen = (stroke) => paper.meets(this.#places.get(drawing).boxOnScreen(stroke.box));
    return !this.page.fits && !this.page.isBlank && !drawing.strokes.findLast(isSeen);
  }

  get #paperBox() {
    return new Box().hold([0, 0]).hold([this.width, this.height]);
  }

  #transform(transform) {
    for (const { canvas } of [this.#settled, this.#moving]) canvas.style.transform = transform;
  }

  placeOf(drawing) {
    const isStale = !this.#cells || this.#camera !== this.page.camera;
    if (isStale || !this.#places.has(drawing)) this.#paint();
    return this.#places.get(drawing);
  }

  drawingAt(x, y) {
    const point = new Box().hold([x, y]);
    return this.page.shown.find((drawing) => boxOf(this.placeOf(drawing).cell).meets(point));
  }

  #followPixelRatio() {
    const changed = () => this.#followPixelRatio();
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", changed, { once: true });
    this.refresh();
  }

  #paint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.#cells || this.page.shown.length > this.#cells.length) this.#layOut();
    const [started, moved] = [performance.now(), this.#placeDrawings()];
    for (const drawing of moved) this.#repaint(drawing, this.#paperBox);
    if (moved.size === this.#places.size) this.#cost = performance.now() - started;
    for (const stroke of this.#grown) {
      if (!this.#spoilt.has(stroke)) this.#paintGrowth(stroke);
    }
    for (const [drawing, box] of this.#damage()) {
      if (!moved.has(drawing)) this.#repaint(drawing, box);
    }
    this.#grown.clear();
    this.#spoilt.clear();

    this.#moving.clearRect(0, 0, this.width + 1, this.height + 1);
    for (const stroke of this.page.unfinished) {
      const place = this.#places.get(stroke.drawing);
      if (place) this.brush.paintMoving(this.#moving, place, stroke);
    }
    this.#afterFrame();
  }

  #layOut() {
    const { width, height } = this.#paper.getBoundingClientRect();
    Object.assign(this, { width, height });
    for (const context of [this.#settled, this.#moving]) {
      context.canvas.width = Math.round(width * devicePixelRatio);
      context.canvas.height = Math.round(height * devicePixelRatio);
      context.scale(context.canvas.width / width, context.canvas.height / height);
    }
    this.brush.readColours();
    this.#cells = grid(this.page.shown.length, width || 1, height || 1);
    this.#cellOf.clear();
    this.#homes.clear();
    this.#places.clear();
  }

  /** Give a place to each drawing that is new or has outgrown its own, and return those. */
  #placeDrawings() {
    const moved = new Set(this.page.shown.slice(this.#cellOf.size));
    for (const drawing of moved) this.#cellOf.set(drawing, this.#cells[this.#cellOf.size]);
    const { fits, camera } = this.page;
    for (const { drawing } of [...this.#grown, ...this.#spoilt]) {
      const home = this.#homes.get(drawing);
      if (!home || moved.has(drawing)) continue;
      const suits = !fits || home.hasRoomFor(drawing.box);
      if (!suits || home.fullPressure !== drawing.fullPressure) moved.add(drawing);
    }
    for (const drawing of moved) {
      const [cell, { fullPressure }] = [this.#cellOf.get(drawing), drawing];
      const home = fits ? fitted(drawing, cell) : actualSize(cell);
      this.#homes.set(drawing, Object.assign(home, { fullPressure }));
    }
    if (camera !== this.#camera) {
      this.#camera = camera;
      this.#transform("");
      this.#settled.clearRect(0, 0, this.width + 1, this.height + 1);
      for (const drawing of this.#homes.keys()) moved.add(drawing);
    }
    for (const drawing of moved)
      this.#places.set(drawing, this.#homes.get(drawing).through(camera));
    return moved;
  }

  /** For each drawing, one box on the screen that holds all its spoilt strokes. */
  #damage() {
    const damage = new Map();
    for (const stroke of this.#spoilt) {
      if (!this.#places.has(stroke.drawing)) continue;
      const box = damage.get(stroke.drawing) ?? new Box();
      damage.set(stroke.drawing, box.join(this.#extent(stroke)));
    }
    return damage;
  }

  /** Where a stroke may have left paint, at any setting of the tolerance. */
  #extent(stroke) {
    const { drawing, box, widest, style } = stroke;
    const place = this.#places.get(drawing);
    const reach = MOST_SCALE * drawing.usualTolerance + Math.max(widest, style.width ?? 0);
    const all = new Box().join(box).join(this.#painted.get(stroke)?.snapBox ?? {});
    all.join(boundsOf([stroke.standIn ?? []]));
    return all.left <= all.right ? place.boxOnScreen(all, REACH + reach * place.scale) : all;
  }

  #paintGrowth(stroke) {
    const { drawing, ink, segments } = stroke;
    const [place, done] = [this.#places.get(drawing), this.#painted.get(stroke)];
    const isNews = done?.samples !== ink.points.length || done.segments !== segments.length;
    // A stroke that was undone may still be getting its segments.
    const isThere = () => drawing.strokes.lastIndexOf(stroke) >= 0;
    if (place && isNews && !stroke.snap && isThere()) this.#paintStroke(place, stroke, done);
  }

  #paintStroke(place, stroke, done) {
    this.brush.paintSettled(this.#settled, place, stroke, done);
    const [samples, segments] = [stroke.ink.points.length, stroke.segments.length];
    const snapBox = boundsOf([stroke.standIn ?? []]);
    this.#painted.set(stroke, { samples, segments, snapBox });
  }

  #repaint(drawing, box) {
    const [context, place] = [this.#settled, this.#places.get(drawing)];
    if (this.page.fits && !box.meets(boxOf(place.cell))) return;
    context.save();
    if (this.page.fits) clipToPixels(context, boxOf(place.cell));
    clipToPixels(context, box);
    context.clearRect(0, 0, this.width + 1, this.height + 1);
    for (const stroke of drawing.strokes) {
      if (box.meets(this.#extent(stroke))) this.#paintStroke(place, stroke);
    }
    this.brush.paintPaper(context, place.cell, drawing.heading);
    if (this.#cells.length > 1) this.brush.paintCell(context, place.cell, drawing.name);
    context.restore();
  }
}

const boxOf = ({ x, y, width, height }) => new Box().hold([x, y]).hold([x + width, y + height]);

/** A clip through the middle of pixels would leave a seam in the ink that crosses it. */
function clipToPixels(context, { left, top, right, bottom }) {
  const { a, d } = context.getTransform();
  const [x, y] = [Math.round(left * a) / a, Math.round(top * d) / d];
  context.beginPath();
  context.rect(x, y, Math.round(right * a) / a - x, Math.round(bottom * d) / d - y);
  context.clip();
}
