// A board is something to show on the paper: the user's drawing, a source of the server's, or a
// file that was opened here. Only the board that is shown is connected.

import { NO_SERVER } from "./link.js";
import { Sketching } from "./sketching.js";
import { unpack } from "./stream-seg.js";
import { Feed, Recording } from "./watching.js";

const MOST_FILE_BYTES = 64 << 20;
const POLL = 30; // milliseconds

export class Boards {
  /** Whether the server has answered yet. */
  isGreeted = false;

  #listener;
  /** A board for each source that a server has had, by name. */
  #sources = new Map();
  #source = null;
  #opened = null;
  #run = null;
  /** For each board, the version of its page that was last saved. */
  #saved = new Map();

  /**
   * `listener` is told when it is first `greeted`, when anything has `changed`, when boards are
   * `listed`, and what to `tell`.
   */
  constructor(sheet, listener) {
    this.#listener = listener;
    this.current = this.sketch = new Sketching(sheet, this.#linkChanged);
    addEventListener("pagehide", () => {
      const isDrawing = this.current === this.sketch && !this.sketch.page.isBlank;
      sessionStorage.setItem("was-drawing", isDrawing || sheet.isTurning ? "yes" : "");
    });
    addEventListener("beforeunload", (event) => this.atRisk && event.preventDefault());
  }

  get all() {
    return [this.sketch, ...this.#sources.values(), ...(this.#opened ? [this.#opened] : [])];
  }

  /** Whether what is shown came from a server that has since been replaced. */
  get isGone() {
    return ![this.sketch, this.#source, this.#opened].includes(this.current);
  }

  /** A feed with unsaved ink that is now in this tab alone. */
  get atRisk() {
    const run = this.current.link.isLost ? null : this.#run;
    const isUnsaved = (board) => this.#saved.get(board) !== board.page.version;
    return [...this.#sources.values()].find((board) => board.outlasts?.(run) && isUnsaved(board));
  }

  noteSaved() {
    const { page } = this.current;
    if (page.shown === page.drawings) this.#saved.set(this.current, page.version);
    this.#listener.changed();
  }

  show(board) {
    this.sketch.end();
    this.current.link.close();
    this.current = board;
    if (!board.link.isOpen) board.link.connect();
    this.#listener.listed();
  }

  async open(file) {
    if (file.size > MOST_FILE_BYTES) {
      throw new Error("it is over 64 MiB. Give it to stream-seg pad as its SOURCE");
    }
    const bytes = await file.arrayBuffer();
    const own = ownDrawingIn(bytes);
    if (!own) {
      this.#listener.tell(`Reading ${file.name}…`);
      this.#opened = await withInk(new Recording(file.name, this.#linkChanged, bytes));
      this.#listener.tell("");
      return this.show(this.#opened);
    }
    const covers = !this.sketch.page.isBlank;
    this.sketch.open(own, bytes);
    this.show(this.sketch);
    if (covers)
      this.#listener.tell(`${file.name} has taken your drawing's place. Undo brings that back.`);
  }

  #linkChanged = (greeting) => {
    if (greeting) {
      this.#run = greeting.run;
      if (!this.isGreeted) this.#listener.greeted(greeting);
      if (greeting.source?.name !== this.#source?.name) this.#meet(greeting.source);
      if (this.isGone) this.current.link.close();
      this.isGreeted = true;
    }
    this.#listener.changed();
  };

  /** A new source never takes the place of ink that someone is looking at. */
  #meet(source) {
    this.#source = null;
    if (!source) return;
    const { name, recorded } = source;
    const Kind = recorded ? Recording : Feed;
    if (!this.#sources.has(name)) this.#sources.set(name, new Kind(name, this.#linkChanged));
    this.#source = this.#sources.get(name);
    if (this.#source === this.current) return;
    const isNewTab = !this.isGreeted && !sessionStorage.getItem("was-drawing");
    if (isNewTab || this.current.page.isBlank) return this.show(this.#source);
    this.#listener.listed();
    this.#listener.tell(`${name} is ready to watch: pick it from the list above.`);
  }
}

/** The file's board, once it has something to show. Until then the paper stays as it is. */
async function withInk(board) {
  board.link.connect();
  while (board.page.isBlank && board.isPlaying && !board.link.isLost) {
    await new Promise((resume) => setTimeout(resume, POLL));
  }
  if (!board.page.isBlank) return board;
  board.link.close();
  const cause = board.notice.replace(`${board.name}: `, "").replace(/\.$/, "");
  throw new Error(board.isPlaying ? NO_SERVER : cause || "it has no ink");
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
