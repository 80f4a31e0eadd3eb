// The plain values of a .sseg file, and its checksum.

export function need(condition, fault = "it is damaged") {
  if (!condition) throw new Error(fault);
}

export const TRACKS = ["time", "pressure", "width"];
export const MODELS = ["line", "arc", "conic"];
export const WORDS = [null, false, true, "mm", "pen", "highlighter", "butt", "square", "natural", "free"];
WORDS.push("fast", "balanced", "best", ...MODELS, ...TRACKS);

const CRC = Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});
export const crc32 = (bytes, before) =>
  ~bytes.reduce((crc, byte) => CRC[(crc ^ byte) & 255] ^ (crc >>> 8), ~before) >>> 0;

const textOf = (bytes) => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
const unzigzag = (value) => (value % 2 ? -(value + 1) / 2 : value / 2);

export function bytesOf(data) {
  const view = ArrayBuffer.isView(data) ? data : new Uint8Array(data);
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export class Bytes {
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
