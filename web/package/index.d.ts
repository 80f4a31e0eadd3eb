import type { Paper, Segment, Style } from "./stream-seg.js";

export * from "./stream-seg.js";

export interface Settings {
  /** The largest distance between ink and segments, in the ink's units. */
  tolerance: number;
  models?: readonly ("line" | "arc" | "conic")[] | string;
  tradeoff?: number;
  effort?: "fast" | "balanced" | "best";
  joints?: "natural" | "free";
  grid?: boolean;
  keep?: readonly ("time" | "pressure" | "width")[] | string;
}

/** Each is [x, y]. */
export type Points = readonly ArrayLike<number>[];
type Reading = number | null | undefined;

/** A value for each sample. Time is in seconds. */
export interface Readings {
  time?: ArrayLike<Reading> | null;
  pressure?: ArrayLike<Reading> | null;
  width?: ArrayLike<Reading> | null;
}

export interface Ink extends Paper {
  id?: string;
  /** In place of that of the settings. */
  tolerance?: number;
  strokes: readonly (Readings & { points: Points; style?: Style | null })[];
}

/** Load the engine. `Segmenter`, `segment` and `pack` need it. */
export function ready(): Promise<void>;

/** One pen. A bad sample throws, and changes nothing. */
export class Segmenter {
  constructor(settings: Settings);
  /** For the open stroke's first segment. `penUp` clears it. */
  style: Style | null;
  /** How many the open stroke has. */
  readonly samples: number;
  /** Returns the segments that just became final. */
  push(x: number, y: number, time?: Reading, pressure?: Reading, width?: Reading): Segment[];
  extend(points: Points, readings?: Readings): Segment[];
  /** What `penUp` would return now. */
  preview(): Segment[];
  /** End the stroke, and return its remaining segments. */
  penUp(): Segment[];
}

/** The segments of one whole stroke. */
export function segment(
  points: Points,
  options: Settings & Readings & { style?: Style },
): Segment[];

/** The bytes of a .sseg file. */
export function pack(
  drawings: readonly Ink[],
  settings: Settings,
): ReturnType<typeof Uint8Array.of>;
