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
