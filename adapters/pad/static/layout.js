// Where each drawing goes on the paper. A place maps ink to CSS pixels: shift + scale × point.

import { Box } from "./page.js";

// Shares of a cell's side. Ink is fitted inside the first, and again when it reaches the second.
const MARGIN = 0.09;
const LEAST_MARGIN = 0.04;
const MOST_PIXELS_A_TOLERANCE = 8; // or a stroke's first samples would fill the screen
// Where the tolerance is fewer pixels than this the writing is small, and gets a finer line.
const FULL_SIZE = 1.25;
export const LEAST_MARK_SIZE = 0.35;
const SHRINKING = 0.9;
const ROUNDING = 0.01; // of a sample that lies on the paper's edge
const CAPTION = 20; // pixels, given up by a cell that is at least four times as high

const belowCaption = ({ x, y, width, height, caption }) => {
  return { x, y: y + caption, width, height: height - caption };
};

class Place {
  /** Lines and joints are painted at this share of their full size. */
  markSize = 1;

  constructor(cell, scale, yUp, [x, y], [screenX, screenY]) {
    const yScale = yUp ? -scale : scale;
    this.cell = cell;
    this.scale = scale;
    this.toScreen = ([u, v]) => [screenX + (u - x) * scale, screenY + (v - y) * yScale];
    this.toInk = ([u, v]) => [x + (u - screenX) / scale, y + (v - screenY) / yScale];
  }

  boxOnScreen({ left, top, right, bottom }, reach = 0) {
    const corners = [this.toScreen([left, top]), this.toScreen([right, bottom])];
    return new Box().hold(corners[0], reach).hold(corners[1], reach);
  }

  hasRoomFor(box) {
    const { left, top, right, bottom } = this.boxOnScreen(box);
    const { x, y, width, height } = belowCaption(this.cell);
    const across = Math.min(left - x, x + width - right) / width;
    return Math.min(across, Math.min(top - y, y + height - bottom) / height) >= LEAST_MARGIN;
  }
}

/**
 * For drawing on: a pixel a unit, unless the paper has become too small for its ink. It shrinks by
 * steps, so that no ink that is drawn on the paper as it stands can move the view.
 */
export function actualSize({ box }, cell) {
  const roomFor = (edge, side) => side / Math.max(edge - ROUNDING, side);
  const room = Math.min(roomFor(box.right, cell.width), roomFor(box.bottom, cell.height));
  const scale = SHRINKING ** Math.ceil(Math.log(room) / Math.log(SHRINKING));
  return new Place(cell, scale, false, [0, 0], [0, 0]);
}

/** For watching: centred, upright and as large as will fit. */
export function fitted({ box, heading, usualTolerance }, cell) {
  const { x, y, width, height } = belowCaption(cell);
  const room = Math.min(width / (box.right - box.left), height / (box.bottom - box.top));
  const scale = Math.min(room * (1 - 2 * MARGIN), MOST_PIXELS_A_TOLERANCE / usualTolerance);
  const centre = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
  const place = new Place(cell, scale, heading.y_up, centre, [x + width / 2, y + height / 2]);
  place.markSize = Math.min(1, Math.max(LEAST_MARK_SIZE, (scale * usualTolerance) / FULL_SIZE));
  return place;
}

/** At least `count` cells, as nearly square as may be. */
export function grid(count, paperWidth, paperHeight) {
  const squareRows = Math.round(Math.sqrt((count * paperHeight) / paperWidth));
  const rows = Math.max(1, Math.min(count, squareRows));
  const columns = Math.max(1, Math.ceil(count / rows));
  const [width, height] = [paperWidth / columns, paperHeight / rows];
  const caption = count > 1 && height >= 4 * CAPTION ? CAPTION : 0;
  return Array.from({ length: rows * columns }, (_, index) => {
    const [column, row] = [index % columns, Math.floor(index / columns)];
    return { x: column * width, y: row * height, width, height, caption };
  });
}
