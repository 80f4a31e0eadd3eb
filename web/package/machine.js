// The WebAssembly, and its memory. One pen or file is in that at a time, and the others wait as
// plain bytes. So nothing has to be freed, and the memory is only as large as the largest job.

import { WASM } from "./compiled.js";

const [PAGE, ALIGNMENT] = [65536, 16];

/** Views of the memory. They are replaced when it grows. */
export const heap = { bytes: null, words: null, numbers: null };

let loading, machine, resident, given;
/** The resident lies from `base` up to `floor`, and the scratch of a call from there to `top`. */
let base, floor, top;

/** Load the engine, once. */
export const ready = () => (loading ??= load());

async function load() {
  const bytes = new Uint8Array(WASM.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = WASM.charCodeAt(k);
  const env = new Proxy({}, { get: (_, name) => imported(name) });
  machine = (await WebAssembly.instantiate(bytes, { env })).instance.exports;
  base = ALIGNMENT * Math.ceil(machine.__heap_base.value / ALIGNMENT);
  grow(0);
}

const OURS = {
  allocate,
  keep: () => (floor = top),
  give: (at, count) => given.push(at >>> 0, count),
  numba_ldexp: (value, power) => value * 2 ** (power >> 1) * 2 ** (power - (power >> 1)),
  numba_frexp(value, at) {
    let power = value && Number.isFinite(value) ? Math.round(Math.log2(Math.abs(value))) : 0;
    if (Math.abs(OURS.numba_ldexp(value, -power)) >= 1) power++;
    heap.words[at / 4] = power;
    return OURS.numba_ldexp(value, -power);
  },
};

function imported(name) {
  const isForExceptions = /^(Py|NRT_|numba_(gil|unpickle|do_raise|runtime))/.test(name);
  if (!isForExceptions) return OURS[name] ?? Math[name];
  return () => {
    throw new Error("the engine failed; that is a fault in stream-seg");
  };
}

function grow(pages) {
  machine.memory.grow(pages);
  const { buffer } = machine.memory;
  heap.bytes = new Uint8Array(buffer);
  [heap.words, heap.numbers] = [new Int32Array(buffer), new Float64Array(buffer)];
}

function allocate(size) {
  const at = top;
  top += ALIGNMENT * Math.ceil(size / ALIGNMENT);
  if (top > heap.bytes.length) grow(Math.ceil((1.25 * top - heap.bytes.length) / PAGE));
  return at;
}

function put(numbers) {
  const at = allocate(8 * numbers.length);
  heap.numbers.set(numbers, at / 8);
  return at;
}

/** The memory of one pen or file. */
export class Space {
  #saved = null;
  #size = 0;
  #record = 0;

  constructor() {
    if (!machine) throw new Error("stream-seg is not loaded yet: call `await ready()` first");
  }

  /** Start afresh, with a function that gives the record which all later calls are about. */
  open(name, table, ...numbers) {
    this.close();
    this.#enter();
    machine[name](put(table), ...numbers);
    this.#record = given[0];
  }

  /** Call a function with a table of samples. Returns its result. */
  call(name, table, count, one, other) {
    this.#enter();
    return machine[name](this.#record, put(table), count, one, other);
  }

  /** The address and the length of each array that the last call gave, in turn. */
  get given() {
    return given;
  }

  /** Do some work, and then be as before it. */
  trying(work) {
    this.#enter();
    this.#save();
    try {
      return work();
    } finally {
      resident = null;
    }
  }

  close() {
    if (resident === this) resident = null;
    [this.#saved, this.#size] = [null, 0];
  }

  #enter() {
    if (resident !== this) {
      resident?.#save();
      [resident, floor] = [this, base + this.#size];
      if (this.#size) heap.bytes.set(this.#saved.subarray(0, this.#size), base);
    }
    [top, given] = [floor, []];
  }

  #save() {
    this.#size = floor - base;
    if (!(this.#saved?.length >= this.#size)) this.#saved = new Uint8Array(this.#size);
    this.#saved.set(heap.bytes.subarray(base, floor));
  }
}
