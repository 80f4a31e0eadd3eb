// The controls, and the wiring between them, the view and the boards. A board is something to
// show on the paper: the user's drawing, the server's source, or a file that was opened here.

import { settings } from "./link.js";
import { followPointer } from "./pointer.js";
import { $, listDrawings, say, showFigures } from "./readouts.js";
import { download, Packer, picture } from "./saving.js";
import { Sheet } from "./sheet.js";
import { Sketching } from "./sketching.js";
import { unpack } from "./stream-seg.js";
import { View } from "./view.js";
import { Feed, Recording } from "./watching.js";

const SLIDER_REST = 40; // milliseconds before a moving slider is obeyed
const REMARK_TIME = 8000;
const MOST_FILE_BYTES = 64 << 20;
const LOST = "No connection to stream-seg pad. Your ink is kept here; trying again…";
const GONE = "The pad no longer has this source. What it drew can still be saved.";

const sketch = new Sketching(await Sheet.open(() => view.requestFrame()), linkChanged);
const view = new View($("paper"), sketch.page, showState);
const packer = new Packer(view);
const boards = [sketch];
let board = sketch;
/** The board of the server's source: null if it has none, and undefined until it has said. */
let source;
let opened = null;
let remark = { text: "", timer: 0 };

function show(next) {
  if (!boards.includes(next)) boards.push(next);
  sketch.end();
  board.link.close();
  board = next;
  board.link.connect();
  view.show(board.page);
  $("paper").classList.toggle("drawable", board === sketch);
  listBoards();
}

function listBoards() {
  const options = boards.map((one) => new Option(one.name, "", false, one === board));
  $("board").replaceChildren(...options);
  $("board").hidden = boards.length < 2;
}

/** Say something that soon goes, and at the latest when the next thing is done. */
function tell(text) {
  clearTimeout(remark.timer);
  remark = { text, timer: text && setTimeout(() => tell(""), REMARK_TIME) };
  view.requestFrame();
}

function linkChanged(greeting) {
  view.requestFrame();
  if (!greeting) return;
  settings.joints ??= $("settings").elements.joints.value = greeting.joints;
  const [isFirst, { name, recorded } = {}] = [source === undefined, greeting.source ?? undefined];
  if (name !== source?.name || isFirst) {
    const known = boards.find((one) => one !== sketch && one !== opened && one.name === name);
    source = name ? (known ?? new (recorded ? Recording : Feed)(name, linkChanged)) : null;
    if (source && !known) boards.push(source);
    listBoards();
    if (source && (isFirst || board.page.isBlank)) return show(source);
    if (source && source !== board) tell(`${name} is ready to watch: pick it from the list above.`);
  }
  if (isGone()) board.link.close();
}

const isGone = () => ![sketch, source, opened].includes(board);

function showState() {
  const { page, link } = board;
  showFigures(page, packer, board.fileBytes);
  if (!page.isBlank && !board.fileBytes) packer.follow(() => board.isBusy);
  listDrawings(page);

  const latest = page.shown.at(-1);
  const rounded = (value) => Number(value.toPrecision(3));
  const unit = latest?.heading.unit ?? board.unit ?? "units";
  const tolerance = latest
    ? `${rounded(latest.tolerance)} ${unit}`
    : `× ${rounded(settings.scale)}`;
  say("tolerance-value", tolerance);
  $("tolerance").ariaValueText = tolerance;
  $("engine").disabled = Boolean(board.isPacked) || isGone();

  say("hint", page.isBlank && source !== undefined ? board.hint : "");
  say("notice", remark.text || (link.isLost ? LOST : isGone() ? GONE : board.notice));
  $("clear").disabled = page.isBlank || isGone();
  $("download").disabled = page.isBlank;
  $("save").disabled = page.isBlank || Boolean(board.fileBytes);
  $("undo").disabled = !board.canUndo;
  $("redo").disabled = !board.canRedo;
  $("colours").hidden = board !== sketch;
  $("play").hidden = !(board instanceof Recording) || isGone();
  say("play", board.isPlaying ? "Skip to end" : "Play");
}

async function open(file) {
  if (file.size > MOST_FILE_BYTES) {
    throw new Error("it is over 64 MiB. Give it to stream-seg pad as its SOURCE");
  }
  const bytes = await file.arrayBuffer();
  const own = ownDrawingIn(bytes);
  if (own) {
    if (board !== sketch) show(sketch);
    return sketch.open(own, bytes);
  }
  if (opened) boards.splice(boards.indexOf(opened), 1);
  show((opened = new Recording(file.name, linkChanged, bytes)));
}

/** What was saved from the drawing board goes back to it. The server reads anything else. */
function ownDrawingIn(bytes) {
  try {
    const [drawing, ...others] = unpack(bytes);
    return drawing.drawing === "pad" && !drawing.unit && !others.length ? drawing : null;
  } catch {
    return null;
  }
}

async function attempt(what, action) {
  tell("");
  try {
    await action();
  } catch (error) {
    tell(`Could not ${what}: ${error.message}.`);
  }
}

const actions = {
  undo: () => board.undo(),
  redo: () => board.redo(),
  clear: () => board.clear(),
  play: () => board.play(board.isPlaying ? Infinity : 0),
  open: () => $("file").click(),
  save: async () => download(await packer.blob(), "ink.sseg"),
  download: () => download(picture(view), "ink.svg"),
};
for (const [id, action] of Object.entries(actions)) {
  $(id).addEventListener("click", () => attempt(id, action));
}

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
  // On a keyboard with no Latin letters, it is the key in the same place.
  const key = (/^[a-z]$/i.test(event.key) ? event.key : event.code.slice(3)).toLowerCase();
  const id = { z: event.shiftKey ? "redo" : "undo", y: "redo", s: "save", o: "open" }[key];
  if (!id) return;
  event.preventDefault();
  showState(); // the buttons may be a frame behind
  $(id).click();
});

const openFirst = ([file]) => file && attempt(`open ${file.name}`, () => open(file));
$("file").addEventListener("change", ({ target }) => {
  openFirst(target.files);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    $("paper").classList.toggle("inviting", type === "dragover");
    if (type === "drop") openFirst(event.dataTransfer.files);
  });
}

let sliderRest = 0;
$("engine").addEventListener("input", () => {
  settings.scale = 2 ** $("tolerance").valueAsNumber;
  settings.joints = $("settings").elements.joints.value;
  view.requestFrame();
  clearTimeout(sliderRest);
  sliderRest = setTimeout(() => board.link.connect(), SLIDER_REST);
});

function readSwitches() {
  Object.assign(view.brush, { overlay: $("overlay").checked, snapAll: $("snap").checked });
  view.refresh();
}
for (const id of ["snap", "overlay"]) $(id).addEventListener("change", readSwitches);

for (const swatch of $("colours").elements) swatch.style.setProperty("--ink", swatch.value);
$("colours").addEventListener("change", ({ target }) => {
  sketch.colour = target.value || null;
  $("overlay").checked = false; // its own colours would hide this one
  readSwitches();
});

function choose(name) {
  board.page.chosen = name || null;
  view.refresh();
}
$("focus").addEventListener("change", ({ target }) => choose(target.value));
$("paper").addEventListener("click", ({ offsetX, offsetY }) => {
  const { shown } = board.page;
  if (board !== sketch) choose(shown.length > 1 && view.drawingAt(offsetX, offsetY)?.name);
});
$("board").addEventListener("change", ({ target }) => {
  tell("");
  show(boards[target.selectedIndex]);
});

followPointer($("paper"), (point) => view.placeOf(sketch.page.drawings[0]).toInk(point), sketch);
show(sketch);
