// Ink on a canvas.

import { brushOf, fullPressureOf } from "./brushes.js";
import { trace } from "./curves.js";
import { traceInk } from "./outlines.js";
import { fit, paperOf } from "./views.js";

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
