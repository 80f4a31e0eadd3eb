// What callers give, checked before any of it is used.

import { TRACKS } from "../../adapters/browser/packed/bytes.js";
import { COARSEST, FARTHEST, FINEST, SEARCHES, SETTINGS } from "./compiled.js";

export function check(isRight, name, must, value) {
  if (isRight) return;
  const got =
    typeof value === "object" || typeof value === "string" ? JSON.stringify(value) : value;
  throw new TypeError(`${name} must be ${must} (got ${String(got).slice(0, 80)})`);
}

export const isWithin = (value, least, most) =>
  typeof value === "number" && value >= least && value <= most;

export function checkTolerance(value) {
  const must = `a number from ${FINEST} to ${COARSEST}`;
  check(isWithin(value, FINEST, COARSEST), "tolerance", must, value);
}

/** The engine's settings, with their defaults. */
export function settingsOf({ tolerance, ...options } = {}) {
  checkTolerance(tolerance);
  const settings = { tolerance };
  for (const name in SETTINGS) settings[name] = SETTINGS[name].default;
  for (let [name, value] of Object.entries(options)) {
    check(
      Object.hasOwn(SETTINGS, name),
      "an option",
      `one of ${Object.keys(settings).join(", ")}`,
      name,
    );
    const { choices, default: usual } = SETTINGS[name];
    if (value === undefined) continue;
    if (Array.isArray(usual)) {
      if (typeof value === "string") value = value === "none" ? [] : value.trim().split(/\s*,\s*/);
      const isRight = Array.isArray(value) && value.every((one) => choices.includes(one));
      check(isRight, name, `a list of some of ${choices.join(", ")}`, value);
      value = choices.filter((one) => value.includes(one));
    } else if (choices) check(choices.includes(value), name, `one of ${choices.join(", ")}`, value);
    else check(isWithin(value, 0, 1), name, "a number from 0 to 1", value);
    settings[name] = value;
  }
  const { models } = settings;
  check(models.length, "models", "a list of one or more", models);
  check(
    searchOf(settings) >= 0,
    "on the grid, models",
    "lines, with arcs if there are conics",
    models,
  );
  return settings;
}

/** The number of the engine's rules for these settings; −1 if it has none. */
export const searchOf = ({ models, joints, effort, grid }) =>
  SEARCHES[`${models.join()} ${joints} ${effort} ${Number(grid)}`] ?? -1;

/** A bit for each of these tracks. */
export const bitsOf = (names) =>
  names.reduce((bits, name) => bits | (1 << TRACKS.indexOf(name)), 0);

/** Put a sample's x and y at this place in a table. `number` is its place in the stroke. */
export function putPoint(table, at, x, y, tolerance, number) {
  const most = FARTHEST * tolerance;
  if (
    typeof x !== "number" ||
    typeof y !== "number" ||
    !(Math.abs(x) < most && Math.abs(y) < most)
  ) {
    check(
      Number.isFinite(x) && Number.isFinite(y),
      `sample ${number}`,
      "two finite numbers",
      `${x}, ${y}`,
    );
    const where = `sample ${number}, (${x}, ${y}), is over ${FARTHEST.toExponential()} tolerances`;
    throw new RangeError(`${where} from the origin; ${tolerance} is too fine`);
  }
  table[at] = x;
  table[at + 1] = y;
}

export function readingOf(value, name, number) {
  if (typeof value === "number") return value;
  check(value == null, `the ${name} of sample ${number}`, "a number, or null", value);
  return NaN;
}

let spare = new Float64Array(0);
const MOST_SPARE = 5 << 16;

/** Rows of x, y and the three tracks, which last until the next call. */
export function tableOf(points, readings, tolerance, first = 0) {
  check(Array.isArray(points), "points", "a list of [x, y]", points);
  const size = 5 * points.length;
  const table = size > spare.length ? new Float64Array(size) : spare.subarray(0, size);
  if (size > spare.length && size <= MOST_SPARE) spare = table;
  for (let k = 0; k < points.length; k++) {
    const point = points[k];
    if (point?.length !== 2) check(false, `sample ${first + k}`, "[x, y]", point);
    putPoint(table, 5 * k, point[0], point[1], tolerance, first + k);
    table[5 * k + 2] = table[5 * k + 3] = table[5 * k + 4] = NaN;
  }
  TRACKS.forEach((name, track) => {
    const values = readings[name];
    if (values == null) return;
    check(values.length === points.length, name, `a list of ${points.length} values`, values);
    for (let k = 0; k < values.length; k++) {
      table[5 * k + 2 + track] = readingOf(values[k], name, first + k);
    }
  });
  return table;
}

const isShare = (value) => isWithin(value, 0, 1);
export const isLength = (value) => isWithin(value, 0, Number.MAX_VALUE);
export const COLOR = [
  '"#rrggbb"',
  (value) => typeof value === "string" && /^#[\da-f]{6}$/i.test(value),
];
/** In the order in which a file holds them. */
export const STYLE = {
  color: COLOR,
  opacity: ["from 0 to 1", isShare],
  width: ["a length", isLength],
  tool: ["pen or highlighter", (value) => ["pen", "highlighter"].includes(value)],
  cap: ["butt or square", (value) => ["butt", "square"].includes(value)],
  dash: ["a list of lengths", (value) => Array.isArray(value) && value.every(isLength)],
  fill: ["from 0 to 1", isShare],
};

/** A copy with only what it states; null if that is nothing. */
export function styleOf(style) {
  if (style == null) return null;
  check(typeof style === "object", "style", "an object", style);
  const stated = Object.entries(style).filter(([, value]) => value != null);
  for (const [name, value] of stated) {
    const names = `one of ${Object.keys(STYLE).join(", ")}`;
    check(Object.hasOwn(STYLE, name), "a field of style", names, name);
    check(STYLE[name][1](value), `style.${name}`, STYLE[name][0], value);
  }
  const color = style.color && { color: style.color.toLowerCase() };
  return stated.length ? { ...Object.fromEntries(stated), ...color } : null;
}
