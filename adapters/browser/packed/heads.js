// What a frame says besides its strokes.

import { MODELS, need, TRACKS } from "./bytes.js";

export const stated = (entries) => Object.fromEntries(entries.filter(([, value]) => value != null));

// Each of these says whether a value is of some type.
const isText = (value) => typeof value === "string";
const isFlag = (value) => typeof value === "boolean";
const isReal = (value) => Number.isFinite(value);
const isPositive = (value) => isReal(value) && value > 0;
const isCount = (value) => Number.isInteger(value) && value > 0;
const isRecord = (value) => value?.constructor === Object;
const among = (words) => (value) => words.includes(value);
const orNull = (isType) => (value) => value == null || isType(value);
const orAbsent = (isType) => (value) => value === undefined || isType(value);
const listOf = (isType, size) => (value) =>
  Array.isArray(value) && value.length === (size ?? value.length) && value.every(isType);
const recordOf = (types) => (value) =>
  isRecord(value) && Object.entries(types).every(([name, isType]) => isType(value[name]));
const jsonOf = (isType) => (value) => isText(value) && isType(JSON.parse(value));

const STYLE_TYPES = Object.entries({
  ...{ color: isText, opacity: isReal, width: isReal, tool: among(["pen", "highlighter"]) },
  ...{ cap: among(["butt", "square"]), dash: listOf(isReal), fill: isReal },
});
const isStyle = (fields) =>
  Array.isArray(fields) && STYLE_TYPES.every(([, isType], at) => orNull(isType)(fields[at]));
export const styleOf = (fields) => stated(STYLE_TYPES.map(([name], at) => [name, fields[at]]));

const isPair = listOf(isReal, 2);
const SHAPE_TYPES = new Map([
  ["circle", { center: isPair, radius: isReal, covariance: listOf(listOf(isReal, 3), 3) }],
  ["ellipse", { center: isPair, axes: isPair, angle: isReal }],
  ["triangle", { corners: listOf(isPair) }],
  ["quadrilateral", { corners: listOf(isPair) }],
]);
export const ENDINGS = ["pen_up", "gap", "timeout", "shutdown"];
const isRemark = ([place, remark]) =>
  /^-?(0|[1-9]\d*)$/.test(place) &&
  recordOf({ ended: orAbsent(among(ENDINGS)), ...SHAPE_TYPES.get(remark?.shape) })(remark);
const areRemarks = jsonOf((value) => isRecord(value) && Object.entries(value).every(isRemark));

const areInkless = listOf(
  recordOf({
    ...{ count: isCount, size: listOf(isPositive, 2) },
    ...{ page: orNull(isCount), background: orNull(isText) },
  }),
);
const isPlace = recordOf({
  ...{ document: orNull(isText), page: orNull(isCount) },
  ...{ before: orAbsent(areInkless), after: orAbsent(areInkless) },
});

/** In order: what each field is at first, and its type. */
const HEAD_FIELDS = Object.entries({
  id: ["", isText],
  tolerance: [1, (value) => isReal(value) && value >= 1e-280 && value <= 1e280],
  label: [null, orNull(isText)],
  joints: ["natural", among(["natural", "free", null])],
  unit: [null, among(["mm", null])],
  pitches: [[], listOf(isPositive)],
  styles: [[], listOf(isStyle)],
  y_up: [false, isFlag],
  page: [null, orNull(isPair)],
  background: [null, orNull(isText)],
  remarks: [null, (value) => value === "" || orNull(areRemarks)(value)],
  effort: ["balanced", orNull(isText)],
  keep: [TRACKS, orNull(listOf(isText))],
  models: [MODELS, orNull(listOf(isText))],
  tradeoff: [0.95, orNull(isReal)],
  place: [null, orNull(jsonOf(isPlace))],
});
export const FIRST_HEAD = Object.fromEntries(HEAD_FIELDS.map(([name, [first]]) => [name, first]));

export function readHead(body, before, version) {
  const [mask, head] = [body.varint(), { ...before, remarks: null }];
  need(mask < 2 ** (version === 1 ? 15 : 16));
  for (let at = 0; mask >> at; at++) {
    const [name, [, isType]] = HEAD_FIELDS[at];
    if ((mask >> at) & 1) need(isType((head[name] = body.value(head[name]))));
  }
  return head;
}

/** Whether two heads may be of one drawing. */
export function areOfOneDrawing(...heads) {
  const [one, other] = heads.map((head) => ({ ...head, pitches: 0, styles: 0, remarks: 0 }));
  return JSON.stringify(one) === JSON.stringify(other);
}

/** A `drawing` event, with no strokes yet. */
export function headingOf({ id, label, tolerance, unit, y_up, page, background, ...more }) {
  const names = ["models", "tradeoff", "effort", "joints", "keep"];
  const chosen = stated(names.map((name) => [name, more[name]]));
  const settings = Object.keys(chosen).length ? chosen : null;
  const always = { event: "drawing", drawing: id, version: 1, source: "", label, tolerance };
  const rest = stated(Object.entries({ page, background, settings, place: JSON.parse(more.place) }));
  return { ...always, unit, y_up, ...rest, strokes: [] };
}
