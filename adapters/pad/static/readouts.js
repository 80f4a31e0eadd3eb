// The parts of the page that only report: the footer's figures, and the list of drawings.

export const $ = (id) => document.getElementById(id);

export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const number = (value) => value.toLocaleString("en");

/** To three figures, in at most seven characters for any likely value. */
export function brief(value) {
  return value < 1e-3 || value >= 1e7 ? value.toExponential(1) : `${Number(value.toPrecision(3))}`;
}

function bytes(count) {
  if (count < 10_000) return `${number(count)} B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

/** `fileBytes` is the size of a file that is packed already. */
export function showFigures(page, packer, fileBytes) {
  const { counts } = page;
  for (const kind of ["line", "arc", "conic"]) say(`${kind}-count`, number(counts[kind]));
  say("samples", number(counts.samples));
  const { blob, sampleBytes } = (!page.isBlank && packer.latest) || {};
  say("sample-bytes", sampleBytes ? bytes(sampleBytes) : "–");
  const packed = fileBytes && page.shown === page.drawings ? fileBytes : blob?.size;
  say("packed-bytes", packed ? bytes(packed) : "–");
  say("kept", sampleBytes ? `${((100 * blob.size) / sampleBytes).toFixed(1)}%` : "–");
  $("sizes").ariaBusy = String(!page.isBlank && !fileBytes && !packer.isCurrent);
}

let listed = [];

export function listDrawings({ drawings, chosen, shown }) {
  const list = $("focus");
  if (listed !== drawings) list.length = 1;
  listed = drawings;
  for (const { name } of drawings.slice(list.length - 1)) list.add(new Option(name, name));
  const value = shown === drawings ? "" : chosen;
  if (list.value !== value) list.value = value;
  list.hidden = drawings.length < 2;
}
