// stream-seg's ink in a browser or Node.js, with no dependencies. See docs/browser.md.

export { draw, drawStroke } from "./drawing/canvas.js";
export { trace } from "./drawing/curves.js";
export { svgElement, svgPaths, toSvg } from "./drawing/svg.js";
export { boundsOf, fit } from "./drawing/views.js";
export { drawingsOf } from "./events.js";
export { unpack } from "./packed/files.js";
export { Viewer } from "./packed/wire.js";
