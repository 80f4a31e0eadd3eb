export * from "../../adapters/browser/stream-seg.js";
export { ready } from "./machine.js";
export { pack } from "./pack.js";
export { segment, Segmenter } from "./segmenter.js";
