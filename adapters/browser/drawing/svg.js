// Ink as SVG.

import { brushOf, fullPressureOf } from "./brushes.js";
import { ACCURACY, trace } from "./curves.js";
import { traceInk } from "./outlines.js";
import { fit, paperOf } from "./views.js";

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
