// One piece of a stroke: its numbers, and the curve that they stand for.

import { bitLength, FLAG, rank, SIGN } from "./arithmetic.js";
import { need } from "./bytes.js";

// Where each group of the model's rows starts.
export const ROW = {
  ...{ stroke: 0, move: 14, kind: 40, kindBySize: 72, ring: 88, ringBySize: 104, turn: 136 },
  ...{ turnByBend: 216, bulge: 282, bulgeByTurn: 298, shape: 307, shapeBySize: 313, track: 329 },
  ...{ gap: 335, gapByChange: 371, change: 407, changeByTrend: 443 },
};
export const [END, TANGENT, LINE, ARC, ROUND, CONIC] = [0, 1, 2, 3, 4, 5];
const [POLYGON, COPIED] = [2, 3];
export const [COMPASS, LARGEST] = [4096, 2 ** 51];
export const NO_PAST = { kind: END, size: 0, loose: 0, heading: 0, bend: 0 };

export const ringOf = (x, y) => Math.max(Math.abs(x), Math.abs(y));
const bendClass = (bend) => Math.min(bitLength(Math.abs(bend) >> 8), 7);

function onCompass(place, ring) {
  if (place < 2 ** 28) return Math.floor((place * COMPASS) / ring);
  return Number((BigInt(place) * BigInt(COMPASS)) / BigInt(ring));
}

function pointAt(place, ring) {
  if (place <= ring || place >= 7 * ring) return [ring, place <= ring ? place : place - 8 * ring];
  if (place <= 3 * ring) return [2 * ring - place, ring];
  return place <= 5 * ring ? [-ring, 4 * ring - place] : [place - 6 * ring, -ring];
}

function headingAfter(kind, chord, before, ring, bulge) {
  if (kind !== TANGENT && kind !== ARC) return chord;
  let [x, y] = pointAt(chord, COMPASS);
  let [p, q] = pointAt(before, COMPASS);
  if (kind === TANGENT) [x, y, q] = [x * x - y * y, 2 * x * y, -q];
  else {
    const unit = 2 ** Math.max(bitLength(ringOf(ring, bulge)) - 10, 0);
    [p, q] = [2 * Math.floor(ring / unit), 3 * Math.floor(bulge / unit)];
    [p, q] = [p * p - q * q, 2 * p * q];
  }
  [x, y] = [x * p - y * q, x * q + y * p];
  const r = ringOf(x, y);
  const side = y === r ? 2 * r - x : x === -r ? 4 * r - y : y === -r ? 6 * r + x : y;
  return onCompass(side < 0 ? side + 8 * r : side, r);
}

/** A piece's numbers, with what they say about the next piece; null at the stroke's end. */
export function readPiece(coder, past, manner) {
  const before = Math.min(past.kind, ARC);
  let a = ROW.kind + 8 * manner + 2 * before + past.loose;
  let b = ROW.kindBySize + past.size;
  let kind = END;
  while (kind < CONIC && coder.flag(a, b, kind)) kind++;
  if (kind === END) return null;
  const smooth = manner === COPIED && kind > TANGENT && before && coder.flag(a, b, 5);

  const sort = manner === POLYGON ? 3 : Math.min(kind, ARC) - 1;
  a = ROW.ring + 4 * sort + before;
  let ring = coder.leading(a, ROW.ringBySize + (manner === POLYGON ? 16 : 0) + past.size);
  const unit = 2 ** Math.max(coder.rest - 1, 0);
  ring = coder.plain(ring, Math.min(coder.rest, 1)) * unit;
  const size = Math.min(rank(ring), 15);
  const loose = unit > 1 ? coder.flag(a, ROW.turn + 16 * sort + size, FLAG) : 0;
  if (unit > 1 && !loose) ring += 1 + coder.below(unit - 1);
  need(ring < 2 ** 47);

  let [step, chord, turn] = [[0, 0], past.heading, 0];
  if (ring) {
    a = ROW.turn + 16 * (before ? sort : 4) + size;
    b = ROW.turnByBend + (before ? 16 * sort + 2 * bendClass(past.bend) : 64);
    const back = coder.flag(a, b, SIGN);
    const sign = (past.bend < 0 ? -1 : 1) * (back ? -1 : 1);
    const places = back + coder.below(4 * ring + 1 - back, a, b + back);
    const whole = Math.floor(ring / COMPASS);
    const ahead = whole * chord + (((ring - whole * COMPASS) * chord + COMPASS / 2) >> 12);
    const place = (ahead + sign * places + 8 * ring) % (8 * ring);
    [step, chord] = [pointAt(place, ring), onCompass(place, ring)];
    turn = before ? sign * onCompass(places, ring) : 0;
  }

  let [one, two, three, bend] = [0, 0, 0, turn];
  if (kind === ARC) {
    one = coder.signed(ROW.bulge + size, ROW.bulgeByTurn + (before ? bendClass(turn) : 8));
    one = turn < 0 ? -one : one;
    need(ring && Math.abs(one) <= 16 * ring);
    bend = onCompass(Math.min(Math.abs(one), ring), ring) * (one < 0 ? -3 : 3);
  } else if (kind > ARC) {
    [a, b] = [ROW.shape + 3 * (kind - ROUND), ROW.shapeBySize + size];
    one = coder.signed(a, b);
    two = kind === CONIC || !ring ? coder.signed(a + 1, b) : 0;
    three = coder.signed(a + 2, b);
    need(kind === CONIC || Math.abs(three) <= 4096);
  }
  const heading = ring ? headingAfter(kind, chord, past.heading, ring, one) : chord;
  return { kind, size, loose, heading, bend, smooth, step, one, two, three };
}

/** The curve of a piece that starts at zero, in steps of the grid. It came in along `ahead`. */
export function outlineOf({ kind, step: [x, y], one, two, three }, ahead) {
  const ring = ringOf(x, y);
  const arcOf = (cosine, sine) => {
    if (Math.abs(sine) <= 1e-9 * Math.abs(cosine)) return { control: [0, 0], sweep: 0 };
    const control = [(x - (y * cosine) / sine) / 2, (y + (x * cosine) / sine) / 2];
    return { control, sweep: 2 * Math.atan2(sine, cosine) };
  };
  let arc = null;
  if (kind === TANGENT) arc = arcOf(ahead[0] * x + ahead[1] * y, ahead[0] * y - ahead[1] * x);
  if (kind === ARC) arc = arcOf(1 - ((1.5 * one) / ring) ** 2, (3 * one) / ring);
  if (kind === ROUND) {
    arc = ring ? arcOf((2 * one) / ring, 1) : { control: [one, two], sweep: 0 };
    arc.sweep += 2 * Math.PI * three;
  }
  if (arc?.sweep && ringOf(...arc.control)) {
    const { control, sweep } = arc;
    const [radius, side] = [lengthOf(control[0], control[1]), Math.sign(sweep)];
    const leaves = [side * (control[1] - y), side * (x - control[0])];
    return { kind: "arc", control, sweep, radius, leaves, span: radius * Math.abs(sweep) };
  }
  const size = Math.max(ring, ringOf(one, two));
  if (kind === CONIC && size && three) {
    const control = [(x + one) / 2, (y + two) / 2];
    const weight = (three / size) ** 2 - 1;
    const leaves = [weight * x - (1 + weight) * one, weight * y - (1 + weight) * two];
    const span = lengthOf(...control) + lengthOf(x - control[0], y - control[1]);
    return { kind: "conic", control, weight, leaves, span };
  }
  return { kind: ring ? "line" : "dot", leaves: [x, y], span: lengthOf(x, y) };
}

const lengthOf = (x, y) => Math.sqrt(x * x + y * y);
