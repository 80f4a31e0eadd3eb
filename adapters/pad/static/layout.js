// Where each drawing goes on the paper. A place maps ink to CSS pixels: shift + scale × point.

import { Box, HOME } from "./page.js";

// Shares of a cell's side. Ink is fitted inside the first, and again when it reaches the second.
const MARGIN = 0.09;
const LEAST_MARGIN = 0.04;
const MOST_PIXELS_A_TOLERANCE = 8; // or a stroke's first samples would fill the screen
// Where the tolerance is fewer pixels than this the writing is small, and gets a finer line.
const FULL_SIZE = 1.25;
export const LEAST_MARK_SIZE = 0.35;
const CAPTION = 20; // pixels, given up by a cell that is at least four times as high

const belowCaption = ({ x, y, width, height, caption }) => {
  return { x, y: y + caption, width, height: height - caption };
};

class Place {
  #yUp;

  /** `detail` is how large the writing is at a scale of 1, where 1 gets lines of full size. */
  constructor(cell, scale, yUp, [x, y], [screenX, screenY], detail) {
    const yScale = yUp ? -scale : scale;
    Object.assign(this, { cell, scale, detail, centre: [x, y] });
    this.#yUp = yUp;
    this.markSize = Math.min(1, Math.max(LEAST_MARK_SIZE, scale * detail));
    this.toScreen = ([u, v]) => [screenX + (u - x) * scale, screenY + (v - y) * yScale];
    this.toInk = ([u, v]) => [x + (u - screenX) / scale, y + (v - screenY) / yScale];
  }

  /** As a page's `camera` shows it. */
  through({ zoom, x, y }) {
    const moved = ([u, v]) => [x + zoom * u, y + zoom * v];
    const { width, height, caption } = this.cell;
    const [left, top] = moved([this.cell.x, this.cell.y]);
    const cell = { x: left, y: top, width: zoom * width, height: zoom * height, caption };
    const onScreen = moved(this.toScreen(this.centre));
    return new Place(cell, zoom * this.scale, this.#yUp, this.centre, onScreen, this.detail);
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

/** For drawing on: a pixel a unit. */
export const actualSize = (cell) => new Place(cell, 1, false, [0, 0], [0, 0], 1);

/** For watching: centred, upright and as large as will fit. */
export function fitted({ box, heading, usualTolerance }, cell) {
  const { x, y, width, height } = belowCaption(cell);
  const room = Math.min(width / (box.right - box.left), height / (box.bottom - box.top));
  const scale = Math.min(room * (1 - 2 * MARGIN), MOST_PIXELS_A_TOLERANCE / usualTolerance);
  const centre = [(box.left + box.right) / 2, (box.top + box.bottom) / 2];
  const middle = [x + width / 2, y + height / 2];
  return new Place(cell, scale, heading.y_up, centre, middle, usualTolerance / FULL_SIZE);
}

/** The camera that shows all of this box of pixels, at no more than its actual size. */
export function cameraFor({ left, top, right, bottom }, width, height) {
  if (left >= 0 && top >= 0 && right <= width && bottom <= height) return HOME;
  const room = Math.min(width / (right - left), height / (bottom - top));
  const zoom = Math.min(1, room * (1 - 2 * LEAST_MARGIN));
  return { zoom, x: (width - zoom * (left + right)) / 2, y: (height - zoom * (top + bottom)) / 2 };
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
