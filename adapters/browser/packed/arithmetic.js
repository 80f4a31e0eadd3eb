// The arithmetic decoder. Whole numbers stay under 2^53, so doubles hold them.

import PRIORS from "stream_seg/codec/priors.txt";
import { need } from "./bytes.js";

export const [SIGN, FLAG, NODES] = [0, 36, 37];
const CHANCES = Int32Array.from({ length: 511 }, (_, at) =>
  Math.round(4096 / (1 + Math.exp((255 - at) / 32))),
);
export const bitLength = (value) =>
  value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);

export function rank(value) {
  const dropped = Math.max(bitLength(value) - 2, 0);
  return 2 * dropped + Math.floor(value / 2 ** dropped);
}

let priorWeights;

export function priors() {
  const lines = PRIORS.split("\n");
  const weights = new Float64Array(lines.length * NODES);
  lines.forEach((line, row) => {
    for (let node = 0; node < line.length; node++) {
      weights[row * NODES + node] = (line.charCodeAt(node) - 64) * 13107;
    }
  });
  return weights;
}

/** The arithmetic decoder. `a` and `b` are the two rows of its model that predict a bit. */
export class Decoder {
  constructor({ learns = true } = {}) {
    [this.weights, this.learns] = [(priorWeights ??= priors()).slice(), learns];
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
    const change = this.learns ? (4096 * bit - chance + 1) >> 1 : 0;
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
