// The frames of a .sseg file. docs/sseg-format.md specifies all that is in this folder.

import { Bytes, crc32, MODELS, need, TRACKS } from "./bytes.js";
import { stated, StrokeReader } from "./strokes.js";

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

const [DRAWING_GOES_ON, FILE_ENDS] = [0, 2];
const FIRST_HEAD = {
  ...{ id: "", tolerance: 1, label: null, joints: "natural", unit: null, pitches: [], styles: [] },
  ...{ y_up: false, page: null, background: null, remarks: null, effort: "balanced" },
  ...{ keep: TRACKS, models: MODELS, tradeoff: 0.95 },
};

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
