// The container of a .sseg file, and the head of each frame, as docs/sseg-format.md specifies them.

import { crc32, WORDS } from "../../adapters/browser/packed/bytes.js";
import { FIRST_HEAD } from "../../adapters/browser/packed/heads.js";
import { FREE_ITEMS, ITEMS_A_BYTE, OPENING } from "./compiled.js";

const [DRAWING_GOES_ON, DRAWING_ENDS, FILE_ENDS] = [0, 1, 2];
const [WORD, TEXT, TAIL, DECIMAL, LIST, COLOR, DOUBLE] = [0, 1, 2, 3, 4, 5, 6];
const MOST_DIGITS = 12;

/** One file. A frame is held until the next, as its ending depends on that. */
export class FrameWriter {
  #file = [...OPENING];
  #checked = 0;
  #checksum = 0;
  #body = [];
  #before = FIRST_HEAD;
  #head;
  #opens;

  /** The next frames are of a drawing with these fields. */
  open(fields) {
    [this.#head, this.#opens] = [{ ...FIRST_HEAD, ...fields }, true];
  }

  add(coded, items, pitches, styles) {
    if (this.#body.length) this.#write(this.#opens ? DRAWING_ENDS : DRAWING_GOES_ON);
    const [head, before] = [{ ...this.#head, pitches, styles }, this.#before];
    const names = Object.keys(FIRST_HEAD);
    const changed = names.filter(
      (name) => JSON.stringify(head[name]) !== JSON.stringify(before[name]),
    );
    const mask = changed.reduce((bits, name) => bits | (1 << names.indexOf(name)), 0);
    const body = varint(mask).concat(
      changed.flatMap((name) => spelt(head[name], before[name])),
      [...coded],
    );
    while (FREE_ITEMS + ITEMS_A_BYTE * body.length < items) body.push(0);
    [this.#body, this.#before, this.#opens] = [body, head, false];
  }

  close() {
    this.#write(FILE_ENDS);
    return Uint8Array.from(this.#file);
  }

  #write(ending) {
    const file = this.#file;
    for (const byte of varint(3 * this.#body.length + ending).concat(this.#body)) file.push(byte);
    const crc = (this.#checksum = crc32(file.slice(this.#checked), this.#checksum));
    this.#checked = file.push(...[0, 8, 16, 24].map((shift) => (crc >>> shift) & 255));
  }
}

const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
const zigzag = (n) => (n < 0 ? -2 * n - 1 : 2 * n);
const tag = (kind, count = 0) => varint(8 * count + kind);
const utf8 = (text) => [...new TextEncoder().encode(text)];

/** Text is shorter for starting as the text `before` does. */
function spelt(value, before) {
  if (Array.isArray(value))
    return tag(LIST, value.length).concat(value.flatMap((one) => spelt(one)));
  if (WORDS.includes(value)) return tag(WORD, WORDS.indexOf(value));
  if (typeof value === "number") return speltNumber(value);
  if (/^#[\da-f]{6}$/.test(value)) {
    return tag(COLOR).concat([1, 3, 5].map((at) => parseInt(value.slice(at, at + 2), 16)));
  }
  const [text, earlier] = [utf8(value), utf8(before ?? "").slice(0, 255)];
  let shared = 0;
  while (shared < earlier.length && text[shared] === earlier[shared]) shared++;
  if (shared < 2) return tag(TEXT, text.length).concat(text);
  return tag(TAIL, text.length - shared).concat(shared, text.slice(shared));
}

function speltNumber(value) {
  const [mantissa, power] = value.toExponential().split("e");
  const digits = mantissa.replace(".", "");
  if (digits.length <= MOST_DIGITS) {
    return tag(DECIMAL, zigzag(power - digits.length + 1)).concat(varint(zigzag(Number(digits))));
  }
  const double = new DataView(new ArrayBuffer(8));
  double.setFloat64(0, value, true);
  return tag(DOUBLE).concat([...new Uint8Array(double.buffer)]);
}
