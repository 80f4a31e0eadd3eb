// How a stroke looks: its colour, and its width along the way.

import { ACTUAL_SIZE } from "./curves.js";

const USUAL_WIDTH = 2; // pixels
const THINNEST = 0.35; // of the usual width, at no pressure; half pressure gives the usual width
const HIGHLIGHTER_OPACITY = 0.4;

/** The greatest of what `atEnds` finds in each segment, and of the knots called `name`. */
export function highest(strokes, atEnds, name) {
  let most = 0;
  for (const stroke of strokes) {
    for (const segment of stroke) {
      most = Math.max(most, atEnds(segment) ?? 0);
      for (const knot of segment[name] ?? []) most = Math.max(most, knot[1] ?? 0);
    }
  }
  return most;
}

/** Pressure has no unit, so it is measured against the highest, unless all is below 1. */
export function fullPressureOf(strokes) {
  const most = highest(strokes, ({ pressure: p }) => p && Math.max(p[0], p[1]), "pressures");
  return most && Math.max(most, 1);
}

/** How a stroke looks. `knotsOf` gives [u, pixels] along a segment, unless the width is even. */
export function brushOf(stroke, options) {
  const { view = ACTUAL_SIZE, plain = false, width: usual = USUAL_WIDTH } = options;
  const style = (plain ? null : (options.style ?? stroke[0].style)) ?? {};
  const color = style.color ?? options.color ?? "#000000";
  const multiplies = style.tool === "highlighter";
  const opacity = style.opacity ?? (multiplies ? HIGHLIGHTER_OPACITY : 1);
  const width = style.width ? style.width * view.scale : usual;
  const dash = (style.dash ?? []).map((length) => length * view.scale);
  const [cap, fill] = [style.cap ?? "round", style.fill ?? 0];
  const brush = { color, opacity, multiplies, width, dash, cap, fill, knotsOf: null };
  const inPixels = (knots, convert) =>
    knots.filter((knot) => knot[1] !== null).map((knot) => [knot[0], convert(knot[1])]);
  if (plain || dash.length) return brush;
  if (stroke.some(({ widths }) => widths?.length)) {
    brush.knotsOf = ({ widths }) => inPixels(widths ?? [], (value) => value * view.scale);
  } else if (!style.width && stroke.some(({ pressure }) => pressure)) {
    const full = options.fullPressure ?? fullPressureOf([stroke]);
    const pressed = (p) => usual * (THINNEST + 2 * (1 - THINNEST) * Math.min(p / full, 1));
    const knotsOf = ({ pressure: ends, pressures }) =>
      inPixels([[0, ends?.[0] ?? null], ...(pressures ?? []), [1, ends?.[1] ?? null]], pressed);
    if (full) brush.knotsOf = knotsOf;
  }
  return brush;
}
