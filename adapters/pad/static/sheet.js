// The steps that made a drawing, and how many are not undone, kept in the browser's database.
// A tab holds a lock on its sheet, so that two tabs never write over each other.

const CLEARS_KEPT = 20; // what lies before so many can no longer be reached by undo
const OWN_LOCK_WAIT = 2000; // milliseconds; after a reload, the old page may still be letting go

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const stepsOf = (id, from, to = Infinity) => IDBKeyRange.bound([id, from], [id, to], false, true);

/** Whether this page now holds the sheet, as it will until it is left. */
function claim(id, options) {
  return new Promise((answer) => {
    const hold = (lock) => {
      answer(lock !== null);
      return lock && new Promise((release) => addEventListener("pagehide", release));
    };
    navigator.locks.request(id, options, hold).catch(() => answer(false));
  });
}

export class Sheet {
  /** Whether the browser has refused to keep something. */
  hasFailed = false;
  isTurning = false;
  /** The `id` of each other sheet that has ink and no tab, and when it was last `changed`. */
  others = [];

  #record = { id: crypto.randomUUID(), began: Date.now(), changed: 0, first: 0, done: 0 };
  #steps = [];
  #database = null;
  #changed;
  #writing = 0;

  /** The tab's own sheet, or else the latest that no other tab has, ink before blank paper. */
  static async open(changed) {
    const sheet = new Sheet();
    sheet.#changed = changed;
    await sheet.#load().catch(() => (sheet.hasFailed = true));
    addEventListener("beforeunload", (event) => {
      if (sheet.#writing || (sheet.hasFailed && sheet.#steps.length)) event.preventDefault();
    });
    // While it lay in the browser's history, another tab may have taken the sheet.
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    return sheet;
  }

  /** In milliseconds since 1970. */
  get began() {
    return this.#record.began;
  }

  /** How the page was set when this sheet was last shown. */
  get controls() {
    return this.#record.controls;
  }

  set controls(controls) {
    this.#record.controls = controls;
    this.#write();
  }

  get done() {
    return this.#steps.slice(0, this.#record.done);
  }

  get canUndo() {
    return this.#record.done > 0;
  }

  get canRedo() {
    return this.#record.done < this.#steps.length;
  }

  add(step) {
    const { id, first, done } = this.#record;
    this.#steps.splice(done, Infinity, step);
    const clears = this.#steps.flatMap(({ clears }, k) => (clears ? [k] : []));
    const dropped = this.#steps.splice(0, clears.at(-CLEARS_KEPT - 1) ?? 0).length;
    Object.assign(this.#record, { first: first + dropped, done: this.#steps.length });
    this.#write((store) => {
      if (dropped) store.delete(stepsOf(id, 0, first + dropped));
      store.delete(stepsOf(id, first + done));
      store.put(step, [id, first + done]);
    });
  }

  /** Undo with -1, and redo with 1. */
  move(by) {
    if (!(by < 0 ? this.canUndo : this.canRedo)) return;
    this.#record.done += by;
    this.#write();
  }

  /** Load the page again with one of the `others`. */
  turnTo({ id }) {
    this.isTurning = true;
    sessionStorage.setItem("sheet", id);
    location.reload();
  }

  async #load() {
    const opening = indexedDB.open("stream-seg", 1);
    opening.onupgradeneeded = ({ target: { result } }) => {
      result.createObjectStore("sheets", { keyPath: "id" });
      result.createObjectStore("steps");
    };
    const database = await outcome(opening);
    const store = (name) => database.transaction(name).objectStore(name);
    const records = await outcome(store("sheets").getAll());
    records.sort((a, b) => Boolean(a.isBlank) - Boolean(b.isBlank) || b.changed - a.changed);
    const id = await this.#choose(records);
    sessionStorage.setItem("sheet", id);
    const held = (await navigator.locks.query()).held.map(({ name }) => name);
    this.others = records.filter(({ id, isBlank }) => !isBlank && !held.includes(id));
    // Read only now, since the tab that had it may have written until it let go.
    const record = (await outcome(store("sheets").get(id))) ?? { ...this.#record, id };
    this.#steps = await outcome(store("steps").getAll(stepsOf(id, record.first)));
    [this.#record, this.#database] = [record, database];
  }

  async #choose(records) {
    const own = sessionStorage.getItem("sheet");
    if (own && (await claim(own, { signal: AbortSignal.timeout(OWN_LOCK_WAIT) }))) return own;
    for (const { id } of [...records, this.#record]) {
      if (await claim(id, { ifAvailable: true })) return id;
    }
  }

  /** After one failure nothing more is written, so that what is kept has no gap. */
  #write(changeSteps) {
    if (this.hasFailed) return;
    try {
      const transaction = this.#database.transaction(["sheets", "steps"], "readwrite");
      changeSteps?.(transaction.objectStore("steps"));
      const last = this.#steps[this.#record.done - 1];
      const isBlank = !(last?.inks?.length || last?.snap);
      transaction.objectStore("sheets").put({ ...this.#record, isBlank, changed: Date.now() });
      transaction.oncomplete = transaction.onabort = ({ type }) => {
        this.#writing--;
        this.hasFailed ||= type === "abort";
        this.#changed();
      };
      transaction.commit();
      this.#writing++;
    } catch {
      this.hasFailed = true;
    }
  }
}
