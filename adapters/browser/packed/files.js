// The frames of a .sseg file. docs/sseg-format.md specifies all that is in this folder.

import { Bytes, bytesOf, crc32, need } from "./bytes.js";
import { areOfOneDrawing, FIRST_HEAD, headingOf, readHead } from "./heads.js";
import { StrokeReader } from "./strokes.js";

const [DRAWING_GOES_ON, FILE_ENDS] = [0, 2];

/**
 * The drawings in the bytes of a .sseg file. If it is damaged, the error that is thrown has those
 * before the damage as its `drawings`.
 */
export function unpack(data) {
  const [file, drawings] = [new Bytes(bytesOf(data)), []];
  let [last, drawing, ended, sound] = [null, null, true, 0];
  try {
    do {
      const reader = new StrokeReader();
      let head = null;
      for (const { version, body, ending } of framesOf(file)) {
        if (ended && ending === FILE_ENDS && !body.bytes.length) break;
        // Drawings that meet where files are joined are one, if their heads are the same.
        const mayGoOn = !ended || (last && !head);
        head = readHead(body, head ?? FIRST_HEAD, version);
        if (!(mayGoOn && areOfOneDrawing(head, last))) {
          need(ended);
          drawing = headingOf(head);
        }
        reader.read(body, head, drawing);
        [last, ended] = [head, ending !== DRAWING_GOES_ON];
        if (ended && drawings.at(-1) !== drawing) drawings.push(drawing);
        if (ended) sound = drawing.strokes.length;
      }
    } while (file.at < file.bytes.length);
  } catch (cause) {
    drawings.at(-1)?.strokes.splice(sound);
    throw Object.assign(new Error(`packed ink: ${cause.message}`, { cause }), { drawings });
  }
  return drawings;
}

function* framesOf(file) {
  let [checked, checksum, ending] = [file.at, 0, null];
  need(String(file.take(3)) === "137,83,71", "it does not start as a .sseg file does");
  const [version] = file.take(1);
  need(version === 1 || version === 2, `it is damaged, or in version ${version} of the format`);
  while (ending !== FILE_ENDS) {
    const count = file.varint();
    need(count < 3 * (2 ** 25 + 1));
    const body = new Bytes(file.take(Math.floor(count / 3)));
    checksum = crc32(file.bytes.subarray(checked, file.at), checksum);
    need(checksum === file.view(4).getUint32(0, true), "it is damaged: a checksum is wrong");
    [checked, ending] = [file.at, count % 3];
    yield { version, body, ending };
  }
}
