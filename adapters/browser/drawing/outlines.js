// The path that a brush leaves. Where its width varies, that is an outline to be filled.

import { ACCURACY, ACTUAL_SIZE, around, follow, trace } from "./curves.js";

/** Discs along a stroke, as x, y, radius, x, y…, between which the brush moves straight. */
function discsAlong(stroke, { width, knotsOf }, view, accuracy) {
  const discs = [];
  for (const segment of stroke) {
    let [x, y] = view.toScreen(segment.start);
    let length = 0;
    const points = [x, y, 0];
    follow(segment, view, accuracy, true, (nextX, nextY) => {
      length += Math.sqrt((nextX - x) ** 2 + (nextY - y) ** 2);
      points.push((x = nextX), (y = nextY), length);
    });
    const knots = knotsOf(segment);
    if (!knots.length) knots.push([0, width]);
    knots.push([1, knots.at(-1)[1]]);
    let [next, from, fromWidth] = [3, 0, knots[0][1]];
    addDisc(discs, points[0], points[1], fromWidth / 2);
    for (const [u, toWidth] of knots) {
      const to = u * length;
      for (; next < points.length - 3 && points[next + 2] < to; next += 3) {
        const share = (points[next + 2] - from) / (to - from);
        const between = fromWidth + share * (toWidth - fromWidth);
        addDisc(discs, points[next], points[next + 1], between / 2);
      }
      const share = (to - points[next - 1]) / (points[next + 2] - points[next - 1]) || 0;
      const along = (k) => points[k - 3] + share * (points[k] - points[k - 3]);
      addDisc(discs, along(next), along(next + 1), toWidth / 2);
      [from, fromWidth] = [to, toWidth];
    }
  }
  return discs;
}

function addDisc(discs, x, y, radius) {
  const n = discs.length;
  const change = n && Math.abs(x - discs[n - 3]) + Math.abs(y - discs[n - 2]);
  if (!n || change + Math.abs(radius - discs[n - 1]) > 1e-6) discs.push(x, y, radius);
}

/**
 * The edge of what the discs sweep, to be filled by the nonzero rule: out along one side and back
 * along the other. It goes backwards round the inside of a bend, so that no hole is left there.
 */
function traceOutline(path, discs, accuracy) {
  const last = discs.length / 3 - 1;
  // For each step: its heading, never wrapped, and the angle from that to where its sides touch.
  const [headings, spreads] = [[], []];
  for (let k = 0, heading = 0; k < 3 * last; k += 3) {
    const [dx, dy] = [discs[k + 3] - discs[k], discs[k + 4] - discs[k + 1]];
    const turn = Math.atan2(dy, dx) - heading;
    const taper = (discs[k + 2] - discs[k + 5]) / Math.sqrt(dx * dx + dy * dy);
    headings.push((heading += turn - 2 * Math.PI * Math.round(turn / (2 * Math.PI))));
    spreads.push(Math.acos(Math.max(-1, Math.min(1, taper))));
  }
  if (!last) [headings[0], spreads[0]] = [0, Math.PI / 2];

  let begun = false;
  function round(disc, from, to) {
    const [x, y, radius] = [discs[3 * disc], discs[3 * disc + 1], discs[3 * disc + 2]];
    const isSlight = radius * (to - from) ** 2 < 4 * accuracy;
    const angle = isSlight ? (from + to) / 2 : from;
    path[begun ? "lineTo" : "moveTo"](x + radius * Math.cos(angle), y + radius * Math.sin(angle));
    begun = true;
    const pieces = isSlight ? 0 : Math.ceil(Math.abs(to - from) / (Math.PI / 4));
    const step = (to - from) / pieces;
    for (let k = 1; k <= pieces; k++) {
      const control = around(x, y, radius / Math.cos(step / 2), from + (k - 0.5) * step);
      path.quadraticCurveTo(...control, ...around(x, y, radius, from + k * step));
    }
  }
  const side = (step, sign) => headings[step] + sign * spreads[step];
  round(0, side(0, 1) - 2 * Math.PI, side(0, -1));
  for (let k = 1; k < last; k++) round(k, side(k - 1, -1), side(k, -1));
  round(last, side(headings.length - 1, -1), side(headings.length - 1, 1));
  for (let k = last - 1; k > 0; k--) round(k, side(k, 1), side(k - 1, 1));
  path.closePath();
}

export function traceInk(path, stroke, brush, { view = ACTUAL_SIZE, accuracy = ACCURACY }) {
  if (brush.knotsOf) traceOutline(path, discsAlong(stroke, brush, view, accuracy), accuracy);
  else trace(path, stroke, { view, accuracy });
}
