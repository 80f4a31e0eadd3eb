// stream-seg's ink in a browser or Node.js. One file, no dependencies; see docs/browser.md.
//
// A stroke is a list of `segment` events. A drawing is a `drawing` event with a list of `strokes`.

// ---- Events ----

/** The drawings in a list of events, or in the text of a .jsonl file. */
export function drawingsOf(events) {
  if (typeof events === "string") {
    events = (events.match(/^.*\S.*$/gm) ?? []).map((line) => JSON.parse(line.trim()));
  }
  const drawings = [];
  const pens = new Map();
  for (const event of events) {
    if (!pens.has(event.drawing)) pens.set(event.drawing, { heading: { drawing: event.drawing } });
    const pen = pens.get(event.drawing);
    if (event.event === "drawing") pen.heading = event;
    if (event.event !== "segment") continue;
    const isNewStroke = event.index === 0 || event.stroke !== pen.number;
    // A live feed repeats its heading; a name that counts from zero again is a new drawing.
    if (!pen.drawing || (isNewStroke && event.stroke === 0)) {
      drawings.push((pen.drawing = { ...pen.heading, strokes: [] }));
    }
    if (isNewStroke) pen.drawing.strokes.push([]);
    pen.drawing.strokes.at(-1).push(event);
    pen.number = event.stroke;
  }
  return drawings;
}

// ---- Where ink goes ----
//
// A view maps ink to pixels in double precision. A canvas's own transform and arcs would lose
// ink that is far from its origin or centre.

const ACTUAL_SIZE = { scale: 1, toScreen: (point) => point };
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

// ---- Curves ----

const ACCURACY = 0.05; // pixels
const MOST_HALVINGS = 12;
const MOST_QUARTER_TURNS = 2 ** 14;

/**
 * Visit the pieces of a segment on the screen, as `visit(x, y, controlX, controlY)` for each
 * one's end. They are parabolas or, if `straight`, lines.
 */
function follow(segment, view, accuracy, straight, visit) {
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

const around = (x, y, radius, angle) => [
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

// ---- Width ----

const USUAL_WIDTH = 2; // pixels
const THINNEST = 0.35; // of the usual width, at no pressure; half pressure gives the usual width
const HIGHLIGHTER_OPACITY = 0.4;

/** The greatest of what `atEnds` finds in each segment, and of the knots called `name`. */
function highest(strokes, atEnds, name) {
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
function fullPressureOf(strokes) {
  const most = highest(strokes, ({ pressure: p }) => p && Math.max(p[0], p[1]), "pressures");
  return most && Math.max(most, 1);
}

/** How a stroke looks. `knotsOf` gives [u, pixels] along a segment, unless the width is even. */
function brushOf(stroke, options) {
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

function traceInk(path, stroke, brush, { view = ACTUAL_SIZE, accuracy = ACCURACY }) {
  if (brush.knotsOf) traceOutline(path, discsAlong(stroke, brush, view, accuracy), accuracy);
  else trace(path, stroke, { view, accuracy });
}

/** The rectangle and colour of the paper, where the drawing states a colour. */
function paperOf({ background, page }, { view, plain }) {
  if (!background || plain) return null;
  const whole = [[0, 0], page ?? [view.width, view.height]];
  const [[ax, ay], [bx, by]] = page ? whole.map(view.toScreen) : whole;
  const [width, height] = [Math.abs(bx - ax), Math.abs(by - ay)];
  return { x: Math.min(ax, bx), y: Math.min(ay, by), width, height, fill: background };
}

// ---- On a canvas ----

// The time to fill a path that crosses itself grows faster than its length.
const SEGMENTS_A_PATH = 32;

/** Paint one stroke, or any run of its segments. */
export function drawStroke(context, stroke, options = {}) {
  if (!stroke.length) return;
  const brush = brushOf(stroke, options);
  const { color, opacity, multiplies, width, dash, cap, fill, knotsOf } = brush;
  const showsSeams = opacity < 1 || multiplies || dash.length || cap !== "round";
  const step = showsSeams ? stroke.length : SEGMENTS_A_PATH;
  context.save();
  context.fillStyle = context.strokeStyle = color;
  if (multiplies) context.globalCompositeOperation = "multiply";
  const alpha = context.globalAlpha;
  if (fill) {
    context.globalAlpha = alpha * fill;
    context.beginPath();
    trace(context, stroke, options);
    context.fill();
  }
  context.globalAlpha = alpha * opacity;
  context.lineWidth = width;
  context.lineCap = cap;
  context.lineJoin = "round";
  context.setLineDash(dash);
  for (let done = 0; done < stroke.length; done += step) {
    context.beginPath();
    traceInk(context, stroke.slice(done, done + step), brush, options);
    if (knotsOf) context.fill();
    else context.stroke();
  }
  context.restore();
}

/** Paint a drawing. Unless a `view` is given, it is fitted to the canvas. */
export function draw(context, drawing, options = {}) {
  const { a, d } = context.getTransform();
  const view = options.view ?? fit(drawing, context.canvas.width / a, context.canvas.height / d);
  options = { fullPressure: fullPressureOf(drawing.strokes), ...options, view };
  const paper = paperOf(drawing, options);
  if (paper) {
    context.save();
    context.fillStyle = paper.fill;
    context.fillRect(paper.x, paper.y, paper.width, paper.height);
    context.restore();
  }
  for (const stroke of drawing.strokes) drawStroke(context, stroke, options);
}

// ---- As SVG ----

/** The attributes of the `path` elements that show a stroke: one, or two if it is filled in. */
export function svgPaths(stroke, options = {}) {
  if (!stroke.length) return [];
  const steps = 10 ** Math.ceil(-Math.log10((options.accuracy ?? ACCURACY) / 2));
  const n = (value) => Math.round(value * steps) / steps;
  const commands = [];
  const path = {
    moveTo: (x, y) => commands.push(`M${n(x)} ${n(y)}`),
    lineTo: (x, y) => commands.push(`L${n(x)} ${n(y)}`),
    quadraticCurveTo: (a, b, x, y) => commands.push(`Q${n(a)} ${n(b)} ${n(x)} ${n(y)}`),
    closePath: () => commands.push("Z"),
  };
  const brush = brushOf(stroke, options);
  const { color, opacity, multiplies, width, dash, cap, fill, knotsOf } = brush;
  const paths = [];
  const add = (paint, opacity) =>
    paths.push({
      ...paint,
      ...(opacity < 1 && { opacity }),
      ...(multiplies && { style: "mix-blend-mode:multiply" }),
      d: commands.splice(0).join(""),
    });
  if (fill) {
    trace(path, stroke, options);
    add({ fill: color }, fill);
  }
  traceInk(path, stroke, brush, options);
  const line = {
    fill: "none",
    stroke: color,
    "stroke-width": n(width),
    "stroke-linecap": cap,
    "stroke-linejoin": "round",
    ...(dash.length && { "stroke-dasharray": dash.map(n).join(" ") }),
  };
  add(knotsOf ? { fill: color } : line, opacity);
  return paths;
}

/** An SVG element as text. `children` are elements too; without them it closes itself. */
export function svgElement(name, attributes, children) {
  const quoted = (value) => String(value).replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const listed = Object.entries(attributes).map(([key, value]) => ` ${key}="${quoted(value)}"`);
  const opening = `<${name}${listed.join("")}`;
  return children ? `${opening}>\n${children.join("")}</${name}>\n` : `${opening}/>\n`;
}

/** A drawing as the text of an SVG file. Ink in millimetres has its real size. */
export function toSvg(drawing, options = {}) {
  const view = options.view ?? fit(drawing);
  options = { fullPressure: fullPressureOf(drawing.strokes), ...options, view };
  const paths = drawing.strokes.flatMap((stroke) => svgPaths(stroke, options));
  const children = paths.map((path) => svgElement("path", path));
  const paper = paperOf(drawing, options);
  if (paper) children.unshift(svgElement("rect", paper));
  const [width, height] = [view.width, view.height].map((side) => Number(side.toFixed(2)));
  const frame = { width, height, viewBox: `0 0 ${width} ${height}` };
  return svgElement("svg", { xmlns: "http://www.w3.org/2000/svg", ...frame }, children);
}

// ---- Packed ink ----
//
// docs/sseg-format.md specifies all of this. Whole numbers stay under 2^53, so doubles hold them.

/**
 * The drawings in the bytes of a .sseg file. If it is damaged, the error that is thrown has those
 * before the damage as its `drawings`.
 */
export function unpack(data) {
  const view = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
  const file = new Bytes(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
  const drawings = [];
  try {
    do readFile(file, drawings);
    while (file.at < file.bytes.length);
  } catch (cause) {
    throw Object.assign(new Error(`packed ink: ${cause.message}`, { cause }), { drawings });
  }
  return drawings;
}

function need(condition, fault = "it is damaged") {
  if (!condition) throw new Error(fault);
}

const [DRAWING_GOES_ON, FILE_ENDS] = [0, 2];
const TRACKS = ["time", "pressure", "width"];
const STYLE = ["color", "opacity", "width", "tool", "cap", "dash", "fill"];
const FIRST_HEAD = {
  ...{ id: "", tolerance: 1, label: null, joints: "natural", unit: null, pitches: [], styles: [] },
  ...{ y_up: false, page: null, background: null, remarks: null, effort: "balanced" },
  ...{ keep: TRACKS, models: ["line", "arc", "conic"], tradeoff: 0.95 },
};
const WORDS = [null, false, true, "mm", "pen", "highlighter", "butt", "square", "natural", "free"];
WORDS.push("fast", "balanced", "best", ...FIRST_HEAD.models, ...TRACKS);

const stated = (entries) => Object.fromEntries(entries.filter(([, value]) => value != null));

function readFile(file, drawings) {
  let [checked, checksum, ending, drawing] = [file.at, 0, null, null];
  need(String(file.take(3)) === "137,83,71", "it does not start as a .sseg file does");
  const [version] = file.take(1);
  need(version === 1, `it is damaged, or in version ${version} of the format`);
  const [head, strokes] = [{ ...FIRST_HEAD }, new StrokeReader()];
  while (ending !== FILE_ENDS) {
    const count = file.varint();
    const body = new Bytes(file.take(Math.floor(count / 3)));
    checksum = crc32(file.bytes.subarray(checked, file.at), checksum);
    need(checksum === file.view(4).getUint32(0, true), "it is damaged: a checksum is wrong");
    [checked, ending] = [file.at, count % 3];
    if (count === FILE_ENDS && !drawing) break;
    let mask = body.varint();
    head.remarks = null;
    for (const name in head) {
      if (mask % 2) {
        need(!drawing || ["pitches", "styles", "remarks"].includes(name));
        head[name] = body.value(head[name]);
        need(name !== "pitches" || head.pitches.every((pitch) => pitch > 0));
      }
      mask = Math.floor(mask / 2);
    }
    need(!mask && head.tolerance > 0);
    drawing ??= headingOf(head);
    strokes.read(body, head, drawing);
    if (ending !== DRAWING_GOES_ON) [drawings[drawings.length], drawing] = [drawing, null];
  }
}

function headingOf({ id, label, tolerance, unit, y_up, page, background, ...more }) {
  const names = ["models", "tradeoff", "effort", "joints", "keep"];
  const chosen = stated(names.map((name) => [name, more[name]]));
  const settings = Object.keys(chosen).length ? chosen : null;
  const always = { event: "drawing", drawing: id, version: 1, source: "", label, tolerance };
  const rest = stated(Object.entries({ page, background, settings }));
  return { ...always, unit, y_up, ...rest, strokes: [] };
}

const CRC = Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});
const crc32 = (bytes, before) =>
  ~bytes.reduce((crc, byte) => CRC[(crc ^ byte) & 255] ^ (crc >>> 8), ~before) >>> 0;

const textOf = (bytes) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
const unzigzag = (value) => (value % 2 ? -(value + 1) / 2 : value / 2);

class Bytes {
  constructor(bytes) {
    [this.bytes, this.at] = [bytes, 0];
  }

  take(size) {
    need(this.at + size <= this.bytes.length, "it is cut short, or damaged");
    return this.bytes.subarray(this.at, (this.at += size));
  }

  view(size) {
    const { buffer, byteOffset } = this.take(size);
    return new DataView(buffer, byteOffset, size);
  }

  varint() {
    for (let [value, unit] = [0, 1]; ; unit *= 128) {
      need(unit < 2 ** 49);
      const [byte] = this.take(1);
      value += (byte & 127) * unit;
      if (byte < 128) return value;
    }
  }

  value(before, depth = 0) {
    const tag = this.varint();
    const [kind, count] = [tag % 8, Math.floor(tag / 8)];
    let value;
    if (kind === 0) value = WORDS[count];
    if (kind === 1) value = textOf(this.take(count));
    if (kind === 2 && typeof before === "string") {
      const kept = new TextEncoder().encode(before.slice(0, 256)).subarray(0, this.take(1)[0]);
      value = textOf(Uint8Array.from([...kept, ...this.take(count)]));
    }
    if (kind === 3) value = Number(`${unzigzag(this.varint())}e${unzigzag(count)}`);
    if (kind === 4 && depth < 3) {
      for (value = []; value.length < count;) value.push(this.value(null, depth + 1));
    }
    if (kind === 5) {
      value = this.take(3).reduce((hex, byte) => hex + byte.toString(16).padStart(2, "0"), "#");
    }
    if (kind === 6) value = this.view(8).getFloat64(0, true);
    need(typeof value === "number" ? Number.isFinite(value) : value !== undefined);
    return value;
  }
}

const [SIGN, FLAG, NODES] = [0, 36, 37];
const CHANCES = Int32Array.from({ length: 511 }, (_, at) =>
  Math.round(4096 / (1 + Math.exp((255 - at) / 32))),
);
const bitLength = (value) =>
  value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);

function rank(value) {
  const dropped = Math.max(bitLength(value) - 2, 0);
  return 2 * dropped + Math.floor(value / 2 ** dropped);
}

/** The arithmetic decoder. `a` and `b` are the two rows of its model that predict a bit. */
class Decoder {
  constructor() {
    const lines = PRIORS.split("\n");
    this.weights = new Float64Array(lines.length * NODES);
    lines.forEach((line, row) => {
      for (let node = 0; node < line.length; node++) {
        this.weights[row * NODES + node] = (line.charCodeAt(node) - 64) * 13107;
      }
    });
  }

  begin(bytes) {
    Object.assign(this, { bytes, at: 0, low: 0, high: 2 ** 32 - 1, window: 0 });
    while (this.at < 4) this.window = this.window * 256 + (bytes[this.at++] ?? 0);
  }

  narrow(chance) {
    const middle = this.low + Math.floor(((this.high - this.low) * chance) / 4096);
    const bit = this.window <= middle ? 1 : 0;
    if (bit) this.high = middle;
    else this.low = middle + 1;
    while ((this.low ^ this.high) >>> 24 === 0) {
      const next = this.at < this.bytes.length ? this.bytes[this.at++] : 0;
      this.window = ((this.window << 8) | next) >>> 0;
      this.low = (this.low << 8) >>> 0;
      this.high = ((this.high << 8) | 255) >>> 0;
    }
    return bit;
  }

  flag(a, b, node) {
    const weights = this.weights;
    const i = a * NODES + node;
    const j = b * NODES + node;
    const step = Math.floor((weights[i] + weights[j] + 1024) / 2048);
    const chance = CHANCES[255 + Math.max(-255, Math.min(step, 255))];
    const bit = this.narrow(chance);
    const change = (4096 * bit - chance + 1) >> 1;
    weights[i] += change;
    weights[j] += change;
    return bit;
  }

  /** `value`, followed by so many bits at even odds. */
  plain(value, bits) {
    for (; bits > 0; bits--) value = 2 * value + this.narrow(2048);
    return value;
  }

  /** A number's top two bits. It leaves the count of the others in `rest`. */
  leading(a, b) {
    let node = 1;
    while (node < 32) node = 2 * node + this.flag(a, b, node);
    const found = node - 32 + (node === 63 ? this.plain(0, 7) : 0);
    need(found < 104);
    this.rest = Math.max((found >> 1) - 1, 0);
    return found - 2 * this.rest;
  }

  number(a, b) {
    return this.plain(this.leading(a, b), this.rest);
  }

  signed(a, b) {
    const size = this.number(a, b);
    return size && this.flag(a, b, SIGN) ? -size : size;
  }

  below(end, a, b) {
    let low = 0;
    for (let node = a === undefined ? FLAG : 1; end - low > 1;) {
      const upper = node < FLAG ? this.flag(a, b, node) : this.narrow(2048);
      if (node < 16) node = 2 * node + upper;
      else if (node < FLAG) node = low || upper ? FLAG : Math.max(node + 1, 32);
      if (upper) low = Math.floor((low + end) / 2);
      else end = Math.floor((low + end) / 2);
    }
    return low;
  }
}

// Where each group of the model's rows starts.
const ROW = {
  ...{ stroke: 0, move: 14, kind: 40, kindBySize: 72, ring: 88, ringBySize: 104, turn: 136 },
  ...{ turnByBend: 216, bulge: 282, bulgeByTurn: 298, shape: 307, shapeBySize: 313, track: 329 },
  ...{ gap: 335, gapByChange: 371, change: 407, changeByTrend: 443 },
};
const [END, TANGENT, LINE, ARC, ROUND, CONIC] = [0, 1, 2, 3, 4, 5];
const [POLYGON, COPIED] = [2, 3];
const [COMPASS, LARGEST] = [4096, 2 ** 51];
const NO_PAST = { kind: END, size: 0, loose: 0, heading: 0, bend: 0 };

const ringOf = (x, y) => Math.max(Math.abs(x), Math.abs(y));
const bendClass = (bend) => Math.min(bitLength(Math.abs(bend) >> 8), 7);

function onCompass(place, ring) {
  if (place < 2 ** 28) return Math.floor((place * COMPASS) / ring);
  return Number((BigInt(place) * BigInt(COMPASS)) / BigInt(ring));
}

function pointAt(place, ring) {
  if (place <= ring || place >= 7 * ring) return [ring, place <= ring ? place : place - 8 * ring];
  if (place <= 3 * ring) return [2 * ring - place, ring];
  return place <= 5 * ring ? [-ring, 4 * ring - place] : [place - 6 * ring, -ring];
}

function headingAfter(kind, chord, before, ring, bulge) {
  if (kind !== TANGENT && kind !== ARC) return chord;
  let [x, y] = pointAt(chord, COMPASS);
  let [p, q] = pointAt(before, COMPASS);
  if (kind === TANGENT) [x, y, q] = [x * x - y * y, 2 * x * y, -q];
  else {
    const unit = 2 ** Math.max(bitLength(ringOf(ring, bulge)) - 10, 0);
    [p, q] = [2 * Math.floor(ring / unit), 3 * Math.floor(bulge / unit)];
    [p, q] = [p * p - q * q, 2 * p * q];
  }
  [x, y] = [x * p - y * q, x * q + y * p];
  const r = ringOf(x, y);
  const side = y === r ? 2 * r - x : x === -r ? 4 * r - y : y === -r ? 6 * r + x : y;
  return onCompass(side < 0 ? side + 8 * r : side, r);
}

/** A piece's numbers, with what they say about the next piece; null at the stroke's end. */
function readPiece(coder, past, manner) {
  const before = Math.min(past.kind, ARC);
  let a = ROW.kind + 8 * manner + 2 * before + past.loose;
  let b = ROW.kindBySize + past.size;
  let kind = END;
  while (kind < CONIC && coder.flag(a, b, kind)) kind++;
  if (kind === END) return null;
  const smooth = manner === COPIED && kind > TANGENT && before && coder.flag(a, b, 5);

  const sort = manner === POLYGON ? 3 : Math.min(kind, ARC) - 1;
  a = ROW.ring + 4 * sort + before;
  let ring = coder.leading(a, ROW.ringBySize + (manner === POLYGON ? 16 : 0) + past.size);
  const unit = 2 ** Math.max(coder.rest - 1, 0);
  ring = coder.plain(ring, Math.min(coder.rest, 1)) * unit;
  const size = Math.min(rank(ring), 15);
  const loose = unit > 1 ? coder.flag(a, ROW.turn + 16 * sort + size, FLAG) : 0;
  if (unit > 1 && !loose) ring += 1 + coder.below(unit - 1);
  need(ring < 2 ** 47);

  let [step, chord, turn] = [[0, 0], past.heading, 0];
  if (ring) {
    a = ROW.turn + 16 * (before ? sort : 4) + size;
    b = ROW.turnByBend + (before ? 16 * sort + 2 * bendClass(past.bend) : 64);
    const back = coder.flag(a, b, SIGN);
    const sign = (past.bend < 0 ? -1 : 1) * (back ? -1 : 1);
    const places = back + coder.below(4 * ring + 1 - back, a, b + back);
    const whole = Math.floor(ring / COMPASS);
    const ahead = whole * chord + (((ring - whole * COMPASS) * chord + COMPASS / 2) >> 12);
    const place = (ahead + sign * places + 8 * ring) % (8 * ring);
    [step, chord] = [pointAt(place, ring), onCompass(place, ring)];
    turn = before ? sign * onCompass(places, ring) : 0;
  }

  let [one, two, three, bend] = [0, 0, 0, turn];
  if (kind === ARC) {
    one = coder.signed(ROW.bulge + size, ROW.bulgeByTurn + (before ? bendClass(turn) : 8));
    one = turn < 0 ? -one : one;
    need(ring && Math.abs(one) <= 16 * ring);
    bend = onCompass(Math.min(Math.abs(one), ring), ring) * (one < 0 ? -3 : 3);
  } else if (kind > ARC) {
    [a, b] = [ROW.shape + 3 * (kind - ROUND), ROW.shapeBySize + size];
    one = coder.signed(a, b);
    two = kind === CONIC || !ring ? coder.signed(a + 1, b) : 0;
    three = coder.signed(a + 2, b);
    need(kind === CONIC || Math.abs(three) <= 4096);
  }
  const heading = ring ? headingAfter(kind, chord, past.heading, ring, one) : chord;
  return { kind, size, loose, heading, bend, smooth, step, one, two, three };
}

/** The curve of a piece that starts at zero, in steps of the grid. It came in along `ahead`. */
function outlineOf({ kind, step: [x, y], one, two, three }, ahead) {
  const ring = ringOf(x, y);
  const arcOf = (cosine, sine) => {
    if (Math.abs(sine) <= 1e-9 * Math.abs(cosine)) return { control: [0, 0], sweep: 0 };
    const control = [(x - (y * cosine) / sine) / 2, (y + (x * cosine) / sine) / 2];
    return { control, sweep: 2 * Math.atan2(sine, cosine) };
  };
  let arc = null;
  if (kind === TANGENT) arc = arcOf(ahead[0] * x + ahead[1] * y, ahead[0] * y - ahead[1] * x);
  if (kind === ARC) arc = arcOf(1 - ((1.5 * one) / ring) ** 2, (3 * one) / ring);
  if (kind === ROUND) {
    arc = ring ? arcOf((2 * one) / ring, 1) : { control: [one, two], sweep: 0 };
    arc.sweep += 2 * Math.PI * three;
  }
  if (arc?.sweep && ringOf(...arc.control)) {
    const { control, sweep } = arc;
    const [radius, side] = [lengthOf(control[0], control[1]), Math.sign(sweep)];
    const leaves = [side * (control[1] - y), side * (x - control[0])];
    return { kind: "arc", control, sweep, radius, leaves, span: radius * Math.abs(sweep) };
  }
  const size = Math.max(ring, ringOf(one, two));
  if (kind === CONIC && size && three) {
    const control = [(x + one) / 2, (y + two) / 2];
    const weight = (three / size) ** 2 - 1;
    const leaves = [weight * x - (1 + weight) * one, weight * y - (1 + weight) * two];
    const span = lengthOf(...control) + lengthOf(x - control[0], y - control[1]);
    return { kind: "conic", control, weight, leaves, span };
  }
  return { kind: ring ? "line" : "dot", leaves: [x, y], span: lengthOf(x, y) };
}

const lengthOf = (x, y) => Math.sqrt(x * x + y * y);

/** Reads frames' strokes, and keeps what one stroke says about the next. */
class StrokeReader {
  coder = new Decoder();
  settings = new Array(13).fill(0);
  pen = [0, 0];
  move = 0;
  values = [0, 0, 0];

  read(body, head, drawing) {
    this.coder.begin(body.bytes.subarray(body.at));
    this.room = Math.min(64 + 4 * body.bytes.length, 2 ** 21);
    const more = ROW.stroke + 13;
    for (let count = 0; this.coder.flag(more, more, Math.min(count, 2)); count++) {
      need(count < 2 ** 14 && this.room-- > 0);
      drawing.strokes.push(this.stroke(head, drawing.drawing, drawing.strokes.length));
    }
  }

  stroke({ tolerance, pitches, styles }, drawing, stroke) {
    const { coder, settings } = this;
    const highest = [3, pitches.length, 48, styles.length, 2, 2, 2];
    for (let column = 0; column < 13; column++) {
      const [row, inUse] = [ROW.stroke + column, column < 7 || settings[4 + ((column - 7) % 3)]];
      if (inUse && coder.flag(row, row, FLAG)) settings[column] += coder.signed(row, row);
      const value = settings[column];
      need(
        column < 7
          ? value >= 0 && value <= highest[column]
          : Math.abs(value) <= (column < 10 ? 4400 : 48),
      );
    }
    const [manner, pitch, level, style] = settings;
    const grid = (pitch ? pitches[pitch - 1] : 1.25 * tolerance) / 2 ** level;
    let [x, y] = this.pen.map((pen, axis) => {
      const near = Math.abs(pen / grid + 0.5) < LARGEST ? Math.floor(pen / grid + 0.5) : 0;
      const b = ROW.move + 2 + 12 * axis + Math.min(this.move >> 1, 11);
      const move = coder.signed(ROW.move + axis, b);
      if (!axis) this.move = rank(Math.abs(move));
      return near + move;
    });
    const [segments, spans] = [[], []];
    let ahead = [1, 0];
    for (let piece = NO_PAST; (piece = readPiece(coder, piece, manner));) {
      const { kind, control, radius, sweep, weight, leaves, span } = outlineOf(piece, ahead);
      const [index, [dx, dy]] = [segments.length, piece.step];
      const [start, end] = [
        [x * grid, y * grid],
        [(x + dx) * grid, (y + dy) * grid],
      ];
      const segment = {
        event: "segment",
        drawing,
        stroke,
        index,
        kind,
        first: null,
        last: null,
        start,
        end,
      };
      const via = control && [(x + control[0]) * grid, (y + control[1]) * grid];
      if (kind === "arc")
        [segment.center, segment.radius, segment.sweep] = [via, radius * grid, sweep];
      if (kind === "conic") {
        const conic_type =
          Math.abs(weight - 1) <= 0.01 ? "parabola" : weight < 1 ? "ellipse" : "hyperbola";
        Object.assign(segment, { shoulder: via, weight, conic_type });
      }
      const follows =
        piece.kind === TANGENT && (kind === "arc" || ahead[0] * dx + ahead[1] * dy > 0);
      if (index && (follows || piece.smooth)) segment.smooth = true;
      [x, y, ahead] = [x + dx, y + dy, ringOf(leaves[0], leaves[1]) ? leaves : [1, 0]];
      need(
        this.room-- > 0 && ringOf(x, y) <= LARGEST && Number.isFinite((ringOf(x, y) + span) * grid),
      );
      segments.push(segment);
      spans.push(span);
    }
    this.pen = [x * grid, y * grid];
    for (let track = 0; track < 3 && segments.length; track++) {
      if (!settings[4 + track]) continue;
      const [code, shift] = [settings[7 + track], settings[10 + track]];
      const step = [0.001, 1, tolerance][track] * (4 + (code & 3)) * 2 ** ((code >> 2) - 2);
      const ticks = spans.map((span) =>
        Math.max(Math.floor(Math.min(span * 2 ** shift, 2 ** 40) + 0.5), 1),
      );
      shareOut(this.knots(track, settings[4 + track] === 2, step), ticks, segments, TRACKS[track]);
    }
    if (style && segments.length) {
      segments[0].style = stated(STYLE.map((name, at) => [name, styles[style - 1][at]]));
    }
    return segments;
  }

  /** [tick, value] for each. The last is at Infinity, and a missing value is NaN. */
  knots(track, patchy, step) {
    const [coder, knots] = [this.coder, []];
    let [tick, value, opening, gapRank, changeRank, trend] = [0, this.values[track], true, 0, 0, 0];
    while (tick < Infinity) {
      need(this.room-- > 0);
      const gapBefore = gapRank;
      let a = ROW.gap + 12 * track + (knots.length > 1 ? gapBefore : 11);
      let b = ROW.gapByChange + 12 * track + changeRank;
      if (knots.length) {
        const gap = coder.flag(a, b, SIGN) ? Infinity : coder.number(a, b);
        [tick, gapRank] = [tick + gap, gap < Infinity ? Math.min(rank(gap), 10) : 11];
      }
      const missing = patchy && coder.flag(a, b, FLAG);
      if (!missing) {
        a = opening ? ROW.track + 2 * track : ROW.change + 12 * track + gapRank;
        b = ROW.changeByTrend + 36 * track + 12 * trend;
        b = opening ? a + 1 : b + (track ? Math.min(rank(Math.abs(value)), 11) : changeRank);
        const change = coder.signed(a, b);
        need(Math.abs((value += change)) <= LARGEST && Number.isFinite(2 * step * value));
        if (opening || !track) this.values[track] = value;
        if (!opening) {
          changeRank = 1 + Math.min(rank(Math.abs(change)), 10);
          trend = 1 + (track ? change < 0 : gapRank < gapBefore);
        }
        opening = false;
      }
      knots.push([tick, missing ? NaN : value * step]);
    }
    return knots;
  }
}

/** Give each segment its part of a track. Knots at a joint go to the segment that ends there. */
function shareOut(knots, ticks, segments, name) {
  const total = ticks.reduce((sum, count) => sum + count);
  for (const knot of knots) knot[0] = Math.min(knot[0], total);
  let [next, low] = [1, 0];
  const valueAt = (tick) => {
    const [since, value] = knots[next - 1];
    if (tick === since || next === knots.length) return value;
    return value + ((tick - since) / (knots[next][0] - since)) * (knots[next][1] - value);
  };
  segments.forEach((segment, index) => {
    const [high, along] = [low + ticks[index], [[0, valueAt(low)]]];
    for (; next < knots.length && knots[next][0] <= high; next++) {
      const [tick, value] = knots[next];
      if (tick < high || knots[next + 1]?.[0] === high)
        along.push([(tick - low) / (high - low), value]);
    }
    along.push([1, valueAt((low = high))]);
    if (name !== "width") {
      const ends = [along.shift()[1], along.pop()[1]].map((value) => (isNaN(value) ? null : value));
      if (ends[0] !== null || ends[1] !== null) segment[name] = ends;
    }
    const known = along.filter((knot) => !isNaN(knot[1]));
    if (known.length) segment[`${name}s`] = known;
  });
}

// What the decoder expects before it has seen any ink: a line a row, and a letter a node.
const PRIORS = `>00@0@@@?@@@@@@@N<@@@@@@@@@@@@@@@@@@:
?22@2@@@5@@@@@@@N=@@@@@@@@@@@@@@@@@@9
?66@=@@@=F@@@@@@H@@:@@@@@@@@@@@@@@@@4
=33@;@@@<9@@@@@@M@<?@@@@@@@@@@@@@@@@8
666@6@@@6@@@@@@@J@@@@@@@@@@@@@@@@@@@5
666@6@@@6@@@@@@@J@@@@@@@@@@@@@@@@@@@5
>77@7@@@7@@@@@@@I@@@@@@@@@@@@@@@@@@@4
868@J>@@@J>@@@@@@@@J>@@@@@@@@@@@@@@@A
A2=@<6@@>;;@@@@@L=:>:A
G8<@F=@@A9=@@@@@@A9@C@@@@@@@@@@@@@@@;
>==@=@@@=@@@@@@@C@@@@@@@@@@@@@@@@@@@8
?55@9@@@=>@@@@@@JAA?@@@@@@@@@@@@@@@@;
?99@:@@@<?@@@@@@G?A@@@@@@@@@@@@@@@@@:
PCF
?3C8B=8E?BA<9>BCA?@A@>=<9@=?A??C
<8G2BA6B?BB>7ABBA?@????<:<@<?@>B
;B@<=ADC<@@>H?@C8BA@@@A?@A?>@@@C
B9??B>@@@??B?@@@BAB?A@?
B7??A=?@?@?@A@@@B>@@??@=
B9?>A=?@@A?>@?@@@@>@@A<@@??
B8@=B>>@A?@=@?@@@?AA@?@=>@?
B8B=B?=@?A@>=@@@?A@>@@?=>
B:D<@B<@@BB?<@@@A@>@?AA@=
BAD;@E;@B?BA:@@@A?>?A@BC
BBC>AE>@AAAC=@@@@@@AAA@CA
<?<@?=@@???@@@@@A>@@@>@@A
@D>A??AA@A?@A?@@AA@A@@@@@@?
9X?P@@FA@@@@@BB@@@@@@@@@@@@AA?
A7>?>>>@>B@>>@@@A@B@?@><
A6???<?@>?A>?@@@BA@AA@@<?
?8?>C=>@@BA=>@@@C?>A>@>>>
?5A>A=>@@@?>>@@@A@@?@@?>>
@7?<A><@C@A><@@@@?@?A@?@=
A9?;@?:@@A@>;@@@>A@BAA@???
@<A:@B9@@@A@;@@@<>B?A@AAA?
@AB:@C:@@>?D>@@@?@@>=@@B??
ACF=?F@@@@@F?@@@AA@@A?DD>?@?
8NB<@CD@@@A?J>@@@@@@@@A@D???
=KA@@BH?@@@AFA@@@@@@@@@@AA?
EW?U@@IB@@@@ABBB@@@@@@@@@@A@@A?B
RKG4

>CB/
L)C3
@LA/
H.C;
BFB3
M,D8
QKI5

;KD0
L/H-
>MB1
I1G7
?LD1
N2I/
JE+



K[%
PY%


EB@?

=?B<AC

6C?>C9
AC>@@>
:AC=C

M[;(
J>>3
I>?2
J8@6
K7A2
L5A1
CN?.
CL?/
DK?/
EH?1
EG>3
ED=7
EC;:
EA9>
D>>?
PD>8F:

@%C@I:=>EC@8<@A>MC@A@>=8=@@AAB??@@@@H
@/BAE;A<BA@;@B=>HB@A@?=<@@@AA@@?@@@@H
@+BDI;@BIA@9@@=@FC@A@?>6@@@A?@?A@@@@G
@<=<>;E<@>??@B????@>??<@@@B>=???@@@@C
@.:=::A<@?>;@?B@R:>@@???@@??@??@@@@@D
@1;>;<B;@?@;@B??P8B>@?=?@?@;=:@>@@@@C
@3<;<7A>AA>=BA@>M9A?@>??@@@>?A@?@@@@D
@7AHE<@CDB?8@@A@GAAA@?=@@@@@@A?@@@@@F
@-ABI:AD@C>8@@AAJA?@@?<;@@@B@A@@@@@@F
@1DEH;AEAD@:@@BBGAAB@?><@@@A@AA@@@@@D
@0BCJ:ADFC>6@BEBDA@A??<>@@@@@D@?@@@@F
@26@?=@@F>=@@@@@F>><=@@@@@@@@@@@@@@@?

@%8>C.>@P?7>>@@@Q>?>;:>A>@@@@@@@@@@@>

@2>DD7E?D@>7@B@@G@A??>:@@@B>=@??
@0>@>=@@<@?;@@@@M@;@@?>>
@/=@@;@@D>@9@@@@I>>@@??>
@3<@>;@@A>>;@@@@G@>@A><?
@0<@B9@@C?=:@@@@G@??>>@?
@0=@C9@@CA=<@@@@G?A?>=><
@/>?D9?@CA=7?@@@G>B@?>=>?
@.?@C9@@AB=;@@@@I>A@?==>
@-@@C9@@BB>:@@@@I?BA@>==
@/A@C<@@BB@;@@@@H>B@@?==
@0A?C=?@BB@;?@@@H>A@@?>=?
@3B@D?@@CB@>@@@@E?B@AA?<
@5B?C@?@CCA??@@@D@@A@?@<?
@9D@DA@@AAA@@@@@AAABAB@<
@>E@CB@?@CCA@@@@@@@@AB@?
@[BJCAH>??DCBED=@@?ABCA@??@>>?<<
@26@?=@@F>=@@@@@F>><=
@?7@8@@@39@@@@@@D=<@?
@:1@9>@@F7?@@@@@D@<<
@;1@;?@@E8@@@@@@C==<>A
@;3@=@@@F9>?@@@@BA>;?@?
@;5@B?@@E=>@@@@@AAA8A
@:7@F<@@DD=@@@@@ABD==?
@;@@J8@@BL8@@@@@@BBF9?
@<K@G6@@>H7?@@@@AA@G9=?
@?K@D<@@@E@@@@@@@A@EF=
@@N@A@@@@BG?@@@@@>CDE>?
@@L@>?@@@@G@@@@@@?@@CD
@@E@?B@@@@C?@@@@@@@@AA
@AB@@B@@@@A@@@@@@@@@@@@A
@@C@@D@@@@@A@@@@@@@@@@@?
@DE>@F>@@@@B>@@@@@@@@@AA>

@GE?@@@D
C=H=IA;@@@@@@@@A
C:D<ID@A@@@A@@@?
C5@=BA>?C@?@=@@@@@@?@@@=
C2>>>?=@E@B>=@@@@@>?@A@=
A-;?=;?@A@A<@@@@BA?B?B=>?@@@@@@@@@@@G
@+9?::?@>?@;?@@@D?CACAAB?@@@@@@@@@@@H
@*8@98@@=>?;@@@@@??A@@??@@@@@@@@@@@@D
>*5@86@@<>>=@@@@?>@B@;A@@@@@@@@@C@@@E
>*3@79@@<=<=@@@@>=?>@B=C@@@@@@@@@?@@B
=,2@79@@:=>>@@@@>=???>@A@@@@@@@@?C@@D
<..@4;@@:9?@@@@@><><?@??@@@@@@@@>@?@C
;2*@4?@@9:?@@@@@><=>?@@@@@@@@@@@>@D@C
<7/@2@@@8>?@@@@@<>>A?@@@@@@@@@@@??@<C
B=@??>@@@@?@?A??>@A@BA>@?@@A?@@@?>>?1

=C>C@@@=
=D<F;@CB@@@@@@@?
@C@@DDGB@B@?@AB;
@A??C<?BBBAA>>@?@@@?@@@?@@@@@?
A>?BC@@?D?CA>BBB@@AA@@@C@B?=@=>;
B>?@A?>>AB<@@C?@@CB>?@A?>B?F?AA?@@@@H
?<=?B??;E?=B?@C>CEBAAA>B?@?@C>@A@@@@H
A<<>AB@BB=@?=@ABCCB@A@???@=??A@A?@@@D
A;>?@@?BA@>D>@@BAAA=@??B=AAA??@B?@@@D
@?>>?@>?F==A@@ACB@>B@????@@@?@@@@@@@B
@@<@?AA=A<?A@?=<@?@@>?A@A>?AA>?@@A@@B
A<@??@?@?=>B@>?B?A<A@?@@???@@A@BB@@@A
@<>@>@>@??A??@?A>@A@@BAA?@@@@@@@??A@E
?????AA@@@@A@?@@@A@@@@@@@@?@@@@@????A
?<;D9?@C:=>A@>??;<=A<?@B>AA@?A?A879;,

>@G>@@@=
?BA?B@@A@@@@@@@<
AA@>CCC?@@@=@=A<
B=@;@>@???BB@AC?@@@@@@@C@@@>@?@A
B>>?>CA<@BEAACA=@>C?@B@A@BA@?@?>
A=>>>B><@AA@CAA?@AAA@B@B?@?CAAA@@@@@J
?>>?=A???>AA?A?=C@@>BBEA@?A@CCA>@@@@J
?=??=A?@?=@@=@?@??A@?@A@A@A?AAB@@@@@F
@<>?>@=A=?@@@@C@@?@A=@?A?AAA@@A=D@@@E
@<=???<??>?@?<>@???>B@@???AD?A?>AB@@C
A==A?>@A?>>AA?BC@A@AB??@>A>A???CAA@@C
@<<C=@BAA??A>A;@@A?C>B@AA@AA>A?>@A@@A
A<<???@B>>@A=AAAB?>A@@??A@@@@??@AA@@C
?@=B=@?AC??AA@BB???@@@@A@A?@@?A@?@@@E
>B?B?AAB?B@AA@BA=@@@?@A?AA?@??@@@AA@(

?ADA
B9<?A==?
B79@B?C>@=@;@@A
C47?>?>AA?=>>AAA@@@=@@@@@@@@@A@B
A15@=9?AC>@>?A?A@?>?@?@@@@@B?@?A
>.3@;:?@@=>@?@@A@A?A>B?@>A?A@@?B@@@@C
<./@8>>@@:=AB@A@CA?>????@@@@@A@@@@@@C
;-.@5=?A>;?@@@@A@><>@?@@?@@@@@@@@@@@?
=43?7>?@;:?@?@@@?=>AA@@@?@@@@@@@F@@@?
?87A8?@A:?@@@@@A>>>A@@@@@@@@@@@A@@@@;
A<<@;@@@>?@@@@@@@??@@@@@@@@@@@@@@A@@;
@@>??@A@??@@@?@@>@?@@@@@@@?@@@@@A@@@?
@??@@@@@A@@@@@@@@A@@@@@@@@@@@@@@@@@@A
>@?@?@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@A
=?>@>@@@>?@@@@@@A@@@@@@@@@@@@@@@A

=CBA@@@>
@AABC@B<@@@@@@@=
@BAACBC@@@@?@?A9
=ABBA@E>BD@ABBEB@@@?@@@E@@@>@C@>
?BBCB@C?FCB?B@@>@A@@@D>?@>C>ABA>
?AAA>@?ACAB@AB@@CA>@??@??D?>@>A=
?A@C@@A@?B@>AAA@BADAD>B@BCABDCC
?@@AAA>BCA>@=A>BB?A>@AABDC?A?;A?B
@?@@>>@B>>B?>>BB@A@AB@@A?@@@@A?BD
A@@>=?>A;=@@?=>A>?>AAB>=?>?>@AABAD
@??<?A>E=:E?@>@D>>@?@?>C@=?B??>C@C
B?=:<@9B<=@B>>@@;@A@@@?@=@@@@@AB=<?
C>==>A?@>?@AB?@@=??@@@@@@??@@@@@>
@??@?@@@A@@@@@@@@?
C>@>AA>A>C>B?@@A@A@??AA@AA?@@@?A>
A6:B;?>D=??A@@@@?>@AD=<A@@@@@@@@@???
@-9?9=@@:A?>@@@@<==?AC@@@@@@@@@@?BA>
B2<><??@??A<?@@@>?@>AA@A@@@@@@@@>@A?
@.5?69?@8?@A@@@@<=CAA???@@@@@@@@?AB
A3>:?=?@@A>>>?@@@@@?@>@?@@@@@@@@AA>?
@-4?7<?@:<@<?@@@><=?=@@?@@@@@@@@A
=2?;B=<?B@?=?@@@C@@@??@?@@@@@@@@BA=
@-3?8;@@=;=?@@@@>=?@????@@@@@@@@?
:1?=C>?@E??>?@@@DA@>@@>@?@@@@@@@ABB
@.3@9=@@==><@@@@=>=>@BB@@@@@@@@@>?A
:4<?B>>AD?=>?A@@C@@@@?>@?@@A@@@@@@?
@15A97@@;>A?@@@@=>>@@@@@@@@@@@@@A@??
A8;A;@?A>?@?@@@@@?<?@BAA@@@@@@@@B>?
@8;B<=?@>;B??A@A@>BB?A?@@@@@@@@?>@A
BA>B>@@@>@@@@@@@@A@@@@@@@@@@@@@@>?
@B?@?A@@=@@A@A@?B?@@@@@?
?C=F?DBHC@B@?AAD??A?@@?><@@B>>@B@?
@B@>>D@<A<@B;C@CA>=@AA>A<@?ADB@=>?
@@?ABF@BC?AF?D??@BB@AA@ABB@BA??>A
@@<@:AC?E?B?@>??B@AB@@B@?ABA@?>A
@@@A@AB?C??BAAB>AB@@>?A>A@?><?@>@?
@?;@>>A>D=>B>DA>C??>?@@C@@?>C??A?@?
AAAAB@C@BA?@@???@?BBBA?C@@@B?>?@@>?
@=:?B??=G==>@?@@AC>??@@@@?@@A?A@?@?
ABA@E@<?AC=BB???ACB>=?@@??>>AB????@?
@=A>F<?ACC<?><BB?ACC??AA?A?A@?@A>?>?
@BDBA<>??=?B>?@<@B@@@??A>@AB@@@A?>?>
@>C>D?==?=B??=?@?AA?@?@?AA@@@?@A>>>>
>;???<@BB?>>A=@@@A=@@???>B?A?@BAC@@A
@?=@?BA?8??B?@A?>AAA@AAA?A>??AAA>?
?97C:@@D;@?@?A@B;??@?@@@@@@@@@?A?
@67@8@@@;@@A@@@@A@?@@A@A@@@@@@@??@A
@EAC=B@B@?CEA>@@@?BC@?BC?=C@AD>?A
@E@B=BBA<=BCA>A???>A??BC?@>B?>E>AA
@B@?:DA>=??F?@A>??A?AA?BAA@B>???>>A
@@8>:B>?>>?B;BB?A=?@??A@<>@@>B?>@B
@CD?=CB=;AB@AAA?=>A??@B?BBA?A>@>A
@=7@:??=A>??>C@=D?>=??BACA@?@@A?AC
@CE==AA>=AB@B????@A@ABAABA?A?@>@?A
@96A@;CAE<<???C@EC@=>A@@@BBA@@>@A?
?@F<BA>>>DC@?=?@>ABABC@BA@>A?BA@BA
@8=CC;>BBA<=@CA@B@>??=?>=?@AA@@?A
@?D>BA?><CA@?BA?>=DC@BA@AA@ABB@??A
@;@<BA?BB@C>D@@@?@@@AA@A@A@?@?BC?
>9??B>=CBA>>>@??BAA?AB=>>?@@@AA@B
@=?>@A?@A@>?A?@@<@@D?A>@?BB@?>A@AA
@:;BB@?AB>@?A@AA@A>@@AA@@@@@@?@A?A
@;:?@@A@@;@@??@AAB=@@??AA@@?@@@?@?
>:;A=>>C=>A?=>AA?<>=AA@@>@@@@B@@AA
@68>9<B@:@?@@?@?=?>B@@@@@@?@@@?@<
?54@:???=;?@@@A@A=?>?@@@@@@@@@@@BA
@86A5@@B7<@@@@@A<:@?@@@@@@@@@@@@>?
=46B<=??@=<?@@AAC???A@@@@@@@@@@@EA
@31B5@@@7<B?@@@@><@=@?@@@@@@@@@@>?
>59B?==?B>=??@??D@??@?@@?@@@@@@AEA
@22A7<AB<:?BBA@A=;A?@@@@@?@@@@@@>
A:<@B?@@C>>;>@?@DA@A?=??@@?@@@@AD
@55@;=@@B>CADAB@?F9=@A@A@B@A@@@BA
B@A>D?@AE?;@>@??EA@?>A@???@?@@@AA
@6<@?;A@DBC=AC?A?H?E@A?@@@@A@@?A
<=A<D@>@F@=@??@AA@?A@@@@@@@@?@@A
@;>><A>@?BB@?@@@@AAB@B
@??AC?@?A@@@@@@@@A
@><><AB@?=@@@@@@?
?@???B=D>?CA>>@C=@A@EC>C=AA?B@ADB@A
@@A?<A@@=?CAA?F>>@@?AA@BC@>??AD==B>

=89@3@@@3@@@@@@@H<
B9:@2@@@;@@@@@@@F5
C9:@2@@@>@@@@@@@E6
C45@-@@@@@@@@@@@J:?
B33@3@@@><@@@@@@L;<
A01@5@@@?8@@@@@@N<;
@/0@;@@@A7@@@@@@N=9>
@/0@=@@@B9@@@@@@N@;<
@01@@@@@B9@@@@@@LA=<
@13@B?@@B=?@@@@@K@>>?
A34@C@@@C?@@@@@@HB?:
?6:@E>@@C@>@@@@@EB@<?
>:>@G>@@D@?@@@@@BDD@?
E>@@G?@@BA@@@@@@@C@@?
?[G<@BE7?AACCA:?@@@@@@@A@>A?>>?
A46?<@@@B;@A@?@@G<??@@@@@@?
B77?:?>@A=?@@@@@F==>?@@@@?
G32@6?>@@9@@@@@@K<<>@@@@@@@@?
G0/>4@A@?:@@A??@O;9<@@@@@@A??
C..A5@@?><?A@@@@Q:><?@@A@?A?@?
<..@9>A?@<>@A@??R=?>?@@@@?AA>@?
:.-@8?E<?:@A@A=?U<=>?@@@@@A@??
?;;@<@@@>@@@@@@@D
@,*?:?B>?<?@AC@@U>?;?@@@@A>@A



BD@A@@A@@@@@@@@?@@@@@@@@@@A@A@C>
AD@C@@@@@@@@@@A@@@@@@@@@@@@@@A?
:C@D@@@C@@@@@@AB@@@@@@@@@@@@@@@C















=K@H@@AC@@@@?ABA@@@@@@@@A@A@AABA
:<>@:??A9AB=>A?A8?@@?@?@>@@?@@@A
:<>@:??A9AB=>A?A8?@@?@?@>@@?@@@A
?8::<@=@=?=A??@@>??><@?>??A
?8::<@=@=?=A??@@>??><@?>??A
>76=;@=@9C?@?@@@:?B;@@@@A?
>76=;@=@9C?@?@@@:?B;@@@@A?
76;A<7AB7@@@@A@A7A@==<@@@@@A@@@A
;:B@E<@@@A??@@@@@@A@@@?
;:B@A>@@@AA>@@@@@@@BBA>
::D@B;@@?@B?@@@@?@@?@??
98D@@<@@@@@=@@@@@BAA?@?
;8A@?;@@>C@?@@@@>@@>?@?
;6@@>;@@>B@?@@@@=@A?A@?
<8>@@<@@?@??
<6;@><@@=AB@@@@@=@>>A=?
;7;@>=@@<?>@@@@@<?@@@>@?
=?<E?=CB=A<?@@AC<@??=<>?@@@@???B
7:=CB=@@C@A>@@@AB@@=?@>
;>6C5A@B7=?>@ABB:??<?>?A@@@A@>@A
=4;?=@?@?@A=A@@@>AA@A><?@?
?6>@?>@@@??>@@@@??@>=<>?
@6>@?<@@@B>A@@@@@A??==@A
>5?@><@@<A=>@@@@@???A>>
=6A@?:@@<@A>@@@@=@@@?=??
<5A@A;@@@B?=@@@@AA@A??=?
<7A@C=@@DB>?@@@@@@@AA???
:6B@E;@@@C>>@@@@>AB@>A<?
87A@F:@@?A>>@@@@>A@A@>@A
8FCJB<CE=B@=@BC@=?@????A>AA@?@>A
:;9A><C<?>??AB>?B??=>?>A@@?A?A
<>?A=@@?=@@?@@AA>@@@@@A@@@@@@?@A
?>A@@@@@@@A?@@@@@@@@@?A
?>B@@C@@@@@>@@@@@@@@@@?
@>A@@@@@@@@?@@@@@@@@@@?
>=B?@A?@@@@>@@@@@@@@@??
>>A@@A@@@@@A@@@@@@@@@@?A
>=C@@?@@@@?A@@@@@@@@>@@A
@=@@AB@@@@@?@@@@@@@@@@>
@=@?B>A@@A?A@@@@@@@A@@A?
B=A@?@@@@@?A@@@@@@@@@@@?
;K@P?>@E=B?@@@D?=@@@A@??@@@A>@=C
><@CA=?@A@?=?@@BA?>@?>=?@@@A???A
7:=CB=@@C@A>@@@AB@@=?@>
@@@@A?@A@AA@@@@@@@@?@?
?>@@@?@@@AA@@@@@@?@AA?
96=@>;@@;A=@@@@@:@@>?>
;:<@=>@@;A>@@@@@>@@@>
<:=@==@@=?@@@@@@???A??
;9A@=<@@?BB?@@@@>?@@???
:4A@A:@@>???@@@@@A@>@?>?
:4@@@;@@>A?=@@@@?@A@A?=
92A@B8@@<B@=@@@@<@@>B>?
84@@@9@@>@A>@@@@;????>>
9?@EC9CC?A>@@AAE<BA@>@??@@@A??@C
:;9A><C<?>??AB>?B??=>?>A@@?A?A
E87D<;AA?A;@@?AB?BB>;?@@@@@@A??B
@.=?@;@A?><=@@@A==>?=>=
<.>?C;?A?@?A?@@A>@???=??
<0@?B<?A?A?<@@@@@@?<@?>@?
=/@@B=?A@B@;@@@?@A@?@<=?
<3C@A<@A>A@<@@@@>A@C@>>?
9;ACB:@@=B?=@@@@??A=@???@@@@@A=>
48B@A;@@=B=>@@AA>@@B?==?@@@@@@@?
7?FDB>@ABBC=A@B?@A@@@><B@?@@?>@A
<F@D@@@A@@@@@@B?@@@@@@@@@@@@?A@B
=I8A6BE?9@@AACAA9@@@@@@@@AB@?@AA
><@CA=?@A@?=?@@BA?>@?>=?@@@A???A
>D@B@@AB@@@@@@@C@@@@@@@@@@@@A??C
K:B@?@@@?@??@@@A?@@@A@A?@@@@@@@?
C<AB@A@@@@@?@@?@?@?@?@A?@@@@?@?=
?7FABC@?AA@>@@@?@@@@>@<@@@@@@@@A
;@AA>>?@?@@?A@A?@@@@@??@@?@@?@?A
<?@A@@@@?@?@@@A@?@@AA@@@@@@@@A@A
:?BA>@@A?@@@@@A>?@@@@@@?@@@@@@>
;B@B@@@@@@@@@@@>@@@@@@@@@@@@@@A?
=@?AA@@A@A
>@@@?@@@?@@@@@@@?
@B>C>@@C>@@@@@AB>@@@@@@@@@@@??AB
021?4@?@N:?@?@@@C<=>>?A@@?
88;@G=@@AD>@@@@@@@@>>?
98?@E;@@AA>@@@@@@@A?@?
98>@C;@@@C=@@@@@@?AA>?
76?@H9@@?C;@@@@@A@BA=>
76?@F;@@@D<?@@@@@@?A>??
53A@F8@@?E<@@@@@A@?B>=??
75C@D;@@BC<=@@@@@@?@>=?
54C?H9?@@C=??@@@@@B?@=@??
68C?H<>@@D<@>@@@@@AA>??
0>F7I<B??H>AB=?@?@ABA=<>AB?>?
67:>>;?@@>=@@?@@?><>??@@?
:15>8A=@G6?@@@@@J?7>?@?A??
>19@F9@@D?9@@@@@EAA?9
>47@E<@@CA<@@@@@BA??<
<5;@D;@@BB;@@@@@C>C@;
<5;@C;@@@B;@@@@@>AA>;
;6=@B;@@?B;@@@@@??@>;
:5;@B<@@?A<@@@@@B@??<
;8:@B>@@?A>@@@@@@@@??
:69@@?A@?@?@@@@@?B>=?
;88@>@@@?A
:6:1=??@<@AB?=@@>?>9>?@>>??=
L;:9D=B@>F;@A?@@?BD>;A@BB??
<;>@BA@@=@@?@@@@B@>>@?
?>?@@@@@@@@@@@@@A>
?>?@??@@A@@@@@@@A?
?>?@@@@@A@@@@@@@@@@?
><=@@@@@C?@@@@@@@@??
?>>@?@@@B?@@@@@@@A
@=?@>?@@C@?
?==@>@@@@@@@@@@@BAA
=;<@=?@@CA?@@@@@AC
><<@@@@@A>@@@@@@AA?
>17==>>@>?=C>@@@>?>@>=???
K39>8B>@<=@A@@@@;=@@@A@B
7;B?F;@@@C?@@@@@@@>B=>A?@@?












?A@?
?>@@@?@@@A?@@@@@@@@A?
98A@>=@@CC>@@@@@A>@@?>?
<<?@B>@@BA>@@@@@@B?A>
==?@C>@@??>@@@@@A@?@?
=<=@C>@@?A>@@@@@A?@??
98;@D;@@AB=@@@@@???>?
86=@C:@@A?:@@@@@@?A==?
64?@C8@@AA<?@@@@@@?>>>?
87A@B9@@CE>A@@@@@?@?=@@?
4CE8DA>??BB?A>?@>@AAA<=?@????

@?
?>@@B@@@@A?@@@@@@@A@A
::>@C=@@CC=@@@@@@>BB?
<<>@A?@@B@>@@@@@@A?
=<=@B@@@A@@?@@@@@@@@??
=;>@B>@@@@>?@@@@@@@A>@?
:9<?D=?@?C>@?@@@A@@A>>@@?
:9@@A<@@?A>?@@@@A@@@??
:8@@B:@@@C?@@@@@A@?@C=
<;@@A=@@AB?@@@@@@@@?A
:?A=BCA@@@@@@?@@@?AB@@??@A@?
:CD?D=D@@A=@@C@@@@@A=@@@@@AB
:=B@D>@@@B>@@@@@@@@@>
16D@J5@@AF5@@@@@@@AB5
8;E@F;@@?F;@@@@@@@@@<
59D@?9@@?E9@@@@@B>?D9
B><@<@@@:B@@@@@@D@@?
M97@0@@@E?@@@@@@C<A
D<:@?@@@>:@@@@@@BD;?
E87@3@@@:<@@@@@@:=A
A??@>@@@>A@@@@@@>

?MF;=CD@?@BBA>@@??@@@@@A?A@>



@@@@@@@@?
<>?@C?@@A@?@@@@@@@???
9<;@D@@@AB@@@@@@AB@D
797@E@@@ED@@@@@@@BB9
653@E@@@E;@@@@@@AAA8
G*-@<=@@@7=@@@@@A>=;=
J9=@@=@@A?>@@@@@@@@?>
C??@A@@@??@@@@@@A@A
CEL7CB8@:F?@><@@;@A=?@?@@>??


???@@@@@AA@@@@@@@A
@??@?@@@A@@@@@@@@A
>>@@??@@AA?@@@@@A@?A?
9:9@G@@@@D@@@@@@BAB?
976@E@@@=C@@@@@@D@AA
=33@@@@@E8@@@@@@F@@<
D/0@=>@@G4>@@@@@GA:<>
A??@A@@@AA
A
DGM6CA<@>FA@A@@@<@@?@@@@A>?>




???@@@@@?@@@@@@@?
?=;@=@@@:@@@@@@@:@@?
122@3?@@E??@@@@@AF??
???@A@@@@?@@@@@@@@?
>>=@B@@@??@@@@@@A@??


;@H??F?@>@@B?@@@>@@@@@?A






M75@4@@@A@@@@@@@K
?=?@A?@@@??@@@@@@@@@?
@>>@A@@@A@@@@@@@A??
@==@@@@@A?@@@@@@@?@?
B<>@B?@@A@?@@@@@@AA?
A<C=C?>@?@?A?@@@8B=@@?@>?






>;9@9@@@G@@@@@@@F9
@@?@?@@@?@@@@@@@A
A??@A@@@@A@@@@@@AA
A??@C@@@@?
A>?@B?@@@@?@@@@@@@@?
A;D@D>@@BAA@@@@@=?AA???A
`;
