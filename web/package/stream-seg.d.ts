export type Point = [x: number, y: number];
/** A value at the share `u` of a segment's length. */
export type Knot = [u: number, value: number];

export interface Style {
  /** As "#rrggbb". */
  color?: string;
  opacity?: number;
  width?: number;
  tool?: "pen" | "highlighter";
  cap?: "butt" | "square";
  dash?: number[];
  fill?: number;
}

/** A `segment` event. */
export type Segment = {
  event: "segment";
  drawing: string;
  stroke: number;
  index: number;
  /** The samples that it covers; null in unpacked ink. */
  first: number | null;
  last: number | null;
  start: Point;
  end: Point;
  smooth?: true;
  time?: [number | null, number | null];
  pressure?: [number | null, number | null];
  times?: Knot[];
  pressures?: Knot[];
  widths?: Knot[];
  style?: Style;
} & (
  | { kind: "dot" | "line" }
  | { kind: "arc"; center: Point; radius: number; sweep: number }
  | {
      kind: "conic";
      shoulder: Point;
      weight: number;
      conic_type: "ellipse" | "parabola" | "hyperbola";
    }
);

export interface Paper {
  label?: string | null;
  unit?: "mm" | null;
  y_up?: boolean;
  page?: [width: number, height: number];
  background?: string;
}

/** A `drawing` event, with its strokes. */
export interface Drawing extends Paper {
  drawing?: string;
  tolerance?: number;
  strokes: Segment[][];
}

export interface View {
  /** Pixels in one unit of ink. */
  scale: number;
  toScreen(point: Point): Point;
  width?: number;
  height?: number;
}

export interface DrawOptions {
  view?: View;
  color?: string;
  width?: number;
  style?: Style;
  fullPressure?: number;
  plain?: boolean;
  accuracy?: number;
}

type Context = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;
type Path = Pick<CanvasPath, "moveTo" | "lineTo" | "quadraticCurveTo">;
type Attributes = Record<string, string | number>;

/** Damage throws an `Error`, whose `drawings` are those that came before it. */
export function unpack(bytes: ArrayBuffer | ArrayBufferView): Drawing[];
export function drawingsOf(events: string | Iterable<object>): Drawing[];
export function draw(context: Context, drawing: Drawing, options?: DrawOptions): void;
export function drawStroke(context: Context, stroke: Segment[], options?: DrawOptions): void;
export function toSvg(drawing: Drawing, options?: DrawOptions): string;
export function svgPaths(stroke: Segment[], options?: DrawOptions): Attributes[];
export function svgElement(name: string, attributes: Attributes, children?: string[]): string;
export function trace(path: Path, stroke: Segment[], options?: DrawOptions): void;
export function fit(drawing: Drawing, width?: number, height?: number): Required<View>;
export function boundsOf(strokes: Segment[][]): Record<"left" | "top" | "right" | "bottom", number>;

/** Live packed ink, as `listen --packed` publishes it. */
export class Viewer {
  take(pen: string, message: ArrayBuffer | ArrayBufferView): void;
  readonly drawings: Drawing[];
}
