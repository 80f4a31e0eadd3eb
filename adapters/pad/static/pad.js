// The controls, and the wiring between them, the view and the boards.

import { Boards } from "./boards.js";
import { Controls } from "./controls.js";
import { followGestures } from "./gestures.js";
import { settings } from "./link.js";
import { HOME } from "./page.js";
import { followPointer } from "./pointer.js";
import { $, brief, listDrawings, say, showFigures } from "./readouts.js";
import { download, Packer, picture } from "./saving.js";
import { Sheet } from "./sheet.js";
import { View } from "./view.js";

const REMARK_TIME = 8000; // milliseconds
const CAMERA_REST = 300;
const ZOOM_STEP = 1.5;
const LOST = "No connection to stream-seg pad. Your ink is still here; trying again…";
const GONE = "The pad no longer has this source. What it drew can still be saved.";
const ASTRAY = "Your ink is out of view. Press Fit to see it.";
const AT_RISK = "Save before you reload or leave: only this tab now has the ink from";

const changed = () => view.requestFrame();
const greeted = (greeting) => controls.greeted(greeting);
const sheet = await Sheet.open(changed);
const boards = new Boards(sheet, { greeted, changed, listed, tell });
const { sketch } = boards;
const view = new View($("paper"), sketch.page, showState);
const packer = new Packer(view);
const controls = new Controls(sheet, boards, view);
let remark = { text: "", timer: 0 };
let kept = { camera: sketch.page.camera, timer: 0 };

function listed() {
  const { all, current } = boards;
  const when = { dateStyle: "medium", timeStyle: "short" };
  $("board").replaceChildren(
    ...all.map((one) => new Option(one.name, "", false, one === current)),
    ...sheet.others.map(
      ({ changed }) => new Option(`Kept ${new Date(changed).toLocaleString([], when)}`),
    ),
  );
  $("board").hidden = $("board").length < 2;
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
  const { current: board, isGone, isGreeted, atRisk } = boards;
  const { page, link } = board;
  const fileBytes = board.isFlipped ? null : board.fileBytes;
  showFigures(page, packer, fileBytes);
  if (!page.isBlank && !fileBytes) packer.follow(() => board.isBusy);
  listDrawings(page);

  const latest = page.shown.at(-1);
  const unit = latest?.heading.unit ?? board.unit ?? "units";
  const tolerance = latest ? `${brief(latest.tolerance)} ${unit}` : `× ${brief(settings.scale)}`;
  say("tolerance-value", tolerance);
  $("tolerance").ariaValueText = tolerance;
  const joints = (board.isPacked && latest?.heading.settings?.joints) || settings.joints;
  if (joints) $("settings").elements.joints.value = joints;
  $("engine").disabled = Boolean(board.isPacked) || isGone;

  say("hint", page.isBlank && isGreeted ? board.hint : "");
  const notice = board.notice !== board.dismissed && board.notice;
  const state = link.isLost ? LOST : isGone ? GONE : notice || (view.isAstray && ASTRAY);
  const lines = [remark.text || state, atRisk && `${AT_RISK} ${atRisk.name}.`];
  say("notice", lines.filter(Boolean).join("\n"));
  $("clear").disabled = page.isBlank || isGone;
  $("download").disabled = page.isBlank;
  $("save").disabled = page.isBlank || Boolean(fileBytes);
  $("undo").disabled = !board.canUndo;
  $("redo").disabled = !board.canRedo;
  $("colours").hidden = board !== sketch;
  $("play").hidden = !board.play || isGone;
  say("play", board.isPlaying ? "Skip to end" : "Play");
  $("flip").hidden = board === sketch;

  if (kept.camera === sketch.page.camera) return;
  clearTimeout(kept.timer);
  kept = { camera: sketch.page.camera, timer: setTimeout(() => controls.keep(), CAMERA_REST) };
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
  play: () => boards.current.play(),
  flip: () => boards.current.flip(),
  in: () => view.move(ZOOM_STEP),
  out: () => view.move(1 / ZOOM_STEP),
  fit: () => view.fit(),
  open: () => $("file").click(),
  save: async () => {
    download(await packer.blob(), "ink.sseg");
    boards.noteSaved();
  },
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

async function open(file) {
  await boards.open(file);
  controls.showColours();
  view.fit();
}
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

function choose(name) {
  const { page } = boards.current;
  if (page.chosen !== (name || null)) [page.chosen, page.camera] = [name || null, HOME];
  view.refresh();
}
$("focus").addEventListener("change", ({ target }) => choose(target.value));
$("board").addEventListener("change", ({ target: { selectedIndex } }) => {
  tell("");
  const { all } = boards;
  if (selectedIndex < all.length) boards.show(all[selectedIndex]);
  else sheet.turnTo(sheet.others[selectedIndex - all.length]);
});

// A press that closes the settings does nothing else. Any takes a source's notice off its ink.
$("paper").addEventListener("pointerdown", (event) => {
  if ($("settings").matches(":popover-open")) event.stopImmediatePropagation();
  if (boards.current !== sketch) boards.current.dismissed = boards.current.notice;
  view.requestFrame();
});
followGestures(
  $("paper"),
  view,
  () => sketch.isBusy,
  (x, y) => {
    const { shown } = boards.current.page;
    if (boards.current !== sketch) choose(shown.length > 1 && view.drawingAt(x, y)?.name);
  },
);
followPointer($("paper"), (point) => view.placeOf(sketch.page.drawings[0]).toInk(point), sketch);
boards.show(sketch);
