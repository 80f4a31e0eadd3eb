// Segments as paths on the screen. A view maps ink to pixels in double precision: a canvas's own
// transform and arcs would lose ink that is far from its origin or centre.

export const ACTUAL_SIZE = { scale: 1, toScreen: (point) => point };
export const ACCURACY = 0.05; // pixels
const MOST_HALVINGS = 12;
const MOST_QUARTER_TURNS = 2 ** 14;

/**
 * Visit the pieces of a segment on the screen, as `visit(x, y, controlX, controlY)` for each
 * one's end. They are parabolas or, if `straight`, lines.
 */
export function follow(segment, view, accuracy, straight, visit) {
  // A conic from a through its shoulder s to b, halved until each piece is near enough.
  function conic(ax, ay, sx, sy, bx, by, weight, halvings) {
    const [mx, my] = [(ax + bx) / 2, (ay + by) / 2];
    const rise = Math.sqrt((sx - mx) ** 2 + (sy - my) ** 2);
    const error = straight ? rise : (rise * Math.abs(weight - 1)) / Math.min(4, 2 + 2 * weight);
    if (!(error > accuracy) || halvings === MOST_HALVINGS) {
      return visit(bx, by, 2 * sx - mx, 2 * sy - my);
    }
    const w = Math.sqrt((1 + weight) / 2);
    const shoulder = (tip, s, m) => ((tip + s) / 2 + w * (s + (tip - m) / (1 + weight))) / (1 + w);
    conic(ax, ay, shoulder(ax, sx, mx), shoulder(ay, sy, my), sx, sy, w, halvings + 1);
    conic(sx, sy, shoulder(bx, sx, mx), shoulder(by, sy, my), bx, by, w, halvings + 1);
  }

  let from = view.toScreen(segment.start);
  const end = view.toScreen(segment.end);
  if (segment.kind === "conic") {
    const via = view.toScreen(segment.shoulder);
    conic(from[0], from[1], via[0], via[1], end[0], end[1], segment.weight, 0);
  } else if (segment.kind === "arc") {
    const { start, center, radius, sweep } = segment;
    const pieces = Math.min(Math.ceil(Math.abs(sweep) / (Math.PI / 2)) || 1, MOST_QUARTER_TURNS);
    const [first, step] = [Math.atan2(start[1] - center[1], start[0] - center[0]), sweep / pieces];
    const at = (a) => view.toScreen(around(center[0], center[1], radius, first + a * step));
    for (let k = 1; k <= pieces; k++) {
      const [via, to] = [at(k - 0.5), k < pieces ? at(k) : end];
      conic(from[0], from[1], via[0], via[1], to[0], to[1], Math.abs(Math.cos(step / 2)), 0);
      from = to;
    }
  } else {
    visit(end[0], end[1]);
  }
}

export const around = (x, y, radius, angle) => [
  x + radius * Math.cos(angle),
  y + radius * Math.sin(angle),
];

/** Add a stroke's centre line to a Path2D, a canvas context, or anything with their methods. */
export function trace(path, stroke, { view = ACTUAL_SIZE, accuracy = ACCURACY } = {}) {
  if (!stroke.length) return;
  const [x, y] = view.toScreen(stroke[0].start);
  path.moveTo(x, y);
  const visit = (x, y, cx, cy) => {
    if (cx === undefined) path.lineTo(x, y);
    else path.quadraticCurveTo(cx, cy, x, y);
  };
  for (const segment of stroke) {
    // A canvas paints nothing for a line of no length.
    if (stroke.length === 1 && segment.kind === "dot") path.lineTo(x + accuracy, y);
    else follow(segment, view, accuracy, false, visit);
  }
}
