// Where a drawing and its paper go on the screen.

import { highest } from "./brushes.js";
import { ACTUAL_SIZE, follow } from "./curves.js";

const PIXELS_A_MILLIMETRE = 96 / 25.4;
const USUAL_SIDE = 800; // pixels, for ink with no unit
const MARGIN = 8; // pixels

/** The box that holds the strokes' centre lines, in the ink's units. */
export function boundsOf(strokes) {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  const hold = (x, y) => {
    box.left = Math.min(box.left, x);
    box.top = Math.min(box.top, y);
    box.right = Math.max(box.right, x);
    box.bottom = Math.max(box.bottom, y);
  };
  for (const stroke of strokes) {
    for (const segment of stroke) {
      const { start, end, shoulder = end, radius = 0, sweep = 0 } = segment;
      const reach = Math.hypot(shoulder[0] - start[0], shoulder[1] - start[1]);
      const size = Math.max(reach, radius * Math.min(Math.abs(sweep), 1));
      hold(start[0], start[1]);
      follow(segment, ACTUAL_SIZE, size / 500, true, hold);
    }
  }
  return box;
}

/** A view of the drawing's page, or else its ink, upright and centred in so many pixels. */
export function fit({ strokes, page, unit, y_up }, width, height) {
  const ink = page ? { left: 0, top: 0, right: page[0], bottom: page[1] } : boundsOf(strokes);
  const { left = 0, top = 0, right = 0, bottom = 0 } = ink.left <= ink.right ? ink : {};
  const brush = page ? 0 : highest(strokes, (s) => s.style?.width, "widths");
  const [across, down] = [right - left + brush, bottom - top + brush];
  const margins = page ? 0 : 2 * MARGIN;
  let scale = unit === "mm" ? PIXELS_A_MILLIMETRE : USUAL_SIDE / Math.max(across, down);
  if (width !== undefined) scale = Math.min((width - margins) / across, (height - margins) / down);
  if (!(scale > 0 && scale < Infinity)) scale = 1;
  width ??= across * scale + margins;
  height ??= down * scale + margins;
  const [x, y, yScale] = [(left + right) / 2, (top + bottom) / 2, y_up ? -scale : scale];
  const toScreen = (p) => [width / 2 + (p[0] - x) * scale, height / 2 + (p[1] - y) * yScale];
  return { width, height, scale, toScreen };
}

/** The rectangle and colour of the paper, where the drawing states a colour. */
export function paperOf({ background, page }, { view, plain }) {
  if (!background || plain) return null;
  const whole = [[0, 0], page ?? [view.width, view.height]];
  const [[ax, ay], [bx, by]] = page ? whole.map(view.toScreen) : whole;
  const [width, height] = [Math.abs(bx - ax), Math.abs(by - ay)];
  return { x: Math.min(ax, bx), y: Math.min(ay, by), width, height, fill: background };
}
