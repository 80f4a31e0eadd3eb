// The controls, and the wiring between them, the view and the boards.

import { Boards } from "./boards.js";
import { settings } from "./link.js";
import { followPointer } from "./pointer.js";
import { $, listDrawings, say, showFigures } from "./readouts.js";
import { download, Packer, picture } from "./saving.js";
import { Sheet } from "./sheet.js";
import { View } from "./view.js";

const SLIDER_REST = 40; // milliseconds before a moving slider is obeyed
const REMARK_TIME = 8000;
const LOST = "No connection to stream-seg pad. Your ink is kept here; trying again…";
const GONE = "The pad no longer has this source. What it drew can still be saved.";

const changed = () => view.requestFrame();
const boards = new Boards(await Sheet.open(changed), { changed, listed, tell });
const { sketch } = boards;
const view = new View($("paper"), sketch.page, showState);
const packer = new Packer(view);
let remark = { text: "", timer: 0 };

function listed() {
  const { all, current } = boards;
  $("board").replaceChildren(...all.map((one) => new Option(one.name, "", false, one === current)));
  $("board").hidden = all.length < 2;
  $("paper").classList.toggle("drawable", current === sketch);
  view.show(current.page);
}

/** Say something that soon goes, and at the latest when the next thing is done. */
function tell(text) {
  clearTimeout(remark.timer);
  remark = { text, timer: text && setTimeout(() => tell(""), REMARK_TIME) };
  view.requestFrame();
}

function showState() {
  const { current: board, isGone, isGreeted } = boards;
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
  if (settings.joints) $("settings").elements.joints.value = settings.joints;
  $("engine").disabled = Boolean(board.isPacked) || isGone;

  say("hint", page.isBlank && isGreeted ? board.hint : "");
  say("notice", remark.text || (link.isLost ? LOST : isGone ? GONE : board.notice));
  $("clear").disabled = page.isBlank || isGone;
  $("download").disabled = page.isBlank;
  $("save").disabled = page.isBlank || Boolean(board.fileBytes);
  $("undo").disabled = !board.canUndo;
  $("redo").disabled = !board.canRedo;
  $("colours").hidden = board !== sketch;
  $("play").hidden = !board.play || isGone;
  say("play", board.isPlaying ? "Skip to end" : "Play");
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
  undo: () => boards.current.undo(),
  redo: () => boards.current.redo(),
  clear: () => boards.current.clear(),
  play: () => boards.current.play(boards.current.isPlaying ? Infinity : 0),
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

const openFirst = ([file]) => file && attempt(`open ${file.name}`, () => boards.open(file));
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
  sliderRest = setTimeout(() => boards.current.link.connect(), SLIDER_REST);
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
  boards.current.page.chosen = name || null;
  view.refresh();
}
$("focus").addEventListener("change", ({ target }) => choose(target.value));
$("paper").addEventListener("click", ({ offsetX, offsetY }) => {
  const { shown } = boards.current.page;
  if (boards.current !== sketch) choose(shown.length > 1 && view.drawingAt(offsetX, offsetY)?.name);
});
$("board").addEventListener("change", ({ target }) => {
  tell("");
  boards.show(boards.all[target.selectedIndex]);
});

followPointer($("paper"), (point) => view.placeOf(sketch.page.drawings[0]).toInk(point), sketch);
boards.show(sketch);
