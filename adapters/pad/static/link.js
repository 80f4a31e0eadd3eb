// A connection to the server. Each new one starts from nothing, so the same step serves for
// the first load, new settings and a lost connection.

const FIRST_RETRY = 100; // milliseconds
const LONGEST_RETRY = 2000;
export const NO_SERVER = "that needs stream-seg pad to be running";

/** What the controls ask of the engine: the tolerance as a multiple of the usual, and `joints`. */
export const settings = { scale: 1 };

export class Link {
  isLost = false;

  #board;
  #changed;
  #socket = null;
  #greeted = false;
  #retry = 0;
  #delay = FIRST_RETRY;

  /**
   * The `board` says in `query` what it wants. It is `greeted`, and then has to `take` events and
   * `hear` news. `changed` is called after all but events, with the greeting if it is one.
   */
  constructor(board, changed) {
    this.#board = board;
    this.#changed = changed;
  }

  get isOpen() {
    return this.#greeted && this.#socket.readyState === WebSocket.OPEN;
  }

  connect() {
    this.close();
    const asked = { ...settings, ...this.#board.query };
    this.#socket = new WebSocket(`ws://${location.host}/ink?${new URLSearchParams(asked)}`);
    this.#socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (Array.isArray(message)) return message.forEach((event) => this.#board.take(event));
      const isGreeting = !this.#greeted;
      [this.#greeted, this.isLost, this.#delay] = [true, false, FIRST_RETRY];
      if (isGreeting) this.#board.greeted(message, asked.scale);
      else this.#board.hear(message);
      this.#changed(isGreeting ? message : null);
    };
    this.#socket.onclose = () => {
      this.isLost = this.#delay > FIRST_RETRY;
      this.#retry = setTimeout(() => this.connect(), this.#delay);
      this.#delay = Math.min(2 * this.#delay, LONGEST_RETRY);
      this.#changed(null);
    };
  }

  close() {
    clearTimeout(this.#retry);
    this.#greeted = false;
    if (!this.#socket) return;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  /** What cannot be sent now is sent with everything else, after the next greeting. */
  send(message) {
    if (!this.isOpen) return;
    this.#socket.send(message instanceof ArrayBuffer ? message : JSON.stringify(message));
  }
}

/** The server's answer to a request, or an error that a person can read. */
export async function post(path, body) {
  const url = `${path}?${new URLSearchParams(settings)}`;
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error(NO_SERVER);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}
