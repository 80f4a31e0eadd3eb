// A frame's strokes, and their tracks.

import { Decoder, FLAG, rank, SIGN } from "./arithmetic.js";
import { need, TRACKS } from "./bytes.js";
import { styleOf } from "./heads.js";
import { LARGEST, NO_PAST, outlineOf, readPiece, ringOf, ROW, TANGENT } from "./pieces.js";

export const conicTypeOf = (weight) =>
  Math.abs(weight - 1) <= 0.01 ? "parabola" : weight < 1 ? "ellipse" : "hyperbola";

/** Reads frames' strokes, and keeps what one stroke says about the next. */
export class StrokeReader {
  settings = new Array(13).fill(0);
  pen = [0, 0];
  move = 0;
  values = [0, 0, 0];

  /** Given a `heading`, each stroke goes on from the first of a frame, as on the wire. */
  constructor(coder = new Decoder(), heading = null) {
    [this.coder, this.heading] = [coder, heading];
  }

  read(body, head, drawing) {
    this.coder.begin(body.bytes.subarray(body.at));
    this.room = Math.min(64 + 4 * body.bytes.length, 2 ** 21);
    const more = ROW.stroke + 13;
    for (let count = 0; this.coder.flag(more, more, Math.min(count, 2)); count++) {
      need(count < 2 ** 14 && this.room-- > 0);
      drawing.strokes.push(this.stroke(head, drawing.drawing, drawing.strokes.length));
    }
  }

  stroke({ tolerance, pitches, styles }, drawing, stroke) {
    const { coder, settings } = this;
    const highest = [3, pitches.length, 48, styles.length, 2, 2, 2];
    for (let column = 0; column < 13; column++) {
      const [row, inUse] = [ROW.stroke + column, column < 7 || settings[4 + ((column - 7) % 3)]];
      if (inUse && coder.flag(row, row, FLAG)) settings[column] += coder.signed(row, row);
      const value = settings[column];
      need(
        column < 7
          ? value >= 0 && value <= highest[column]
          : Math.abs(value) <= (column < 10 ? 4400 : 48),
      );
    }
    const [manner, pitch, level, style] = settings;
    const grid = (pitch ? pitches[pitch - 1] : 1.25 * tolerance) / 2 ** level;
    let [x, y] = this.pen.map((pen, axis) => {
      const near = Math.abs(pen / grid + 0.5) < LARGEST ? Math.floor(pen / grid + 0.5) : 0;
      const b = ROW.move + 2 + 12 * axis + Math.min(this.move >> 1, 11);
      const move = coder.signed(ROW.move + axis, b);
      if (!axis) this.move = rank(Math.abs(move));
      return near + move;
    });
    const [segments, spans] = [[], []];
    let ahead = this.heading ?? [1, 0];
    for (let piece = NO_PAST; (piece = readPiece(coder, piece, manner));) {
      const { kind, control, radius, sweep, weight, leaves, span } = outlineOf(piece, ahead);
      const [index, [dx, dy]] = [segments.length, piece.step];
      const [start, end] = [
        [x * grid, y * grid],
        [(x + dx) * grid, (y + dy) * grid],
      ];
      const segment = {
        event: "segment",
        drawing,
        stroke,
        index,
        kind,
        first: null,
        last: null,
        start,
        end,
      };
      const via = control && [(x + control[0]) * grid, (y + control[1]) * grid];
      if (kind === "arc")
        [segment.center, segment.radius, segment.sweep] = [via, radius * grid, sweep];
      if (kind === "conic") {
        Object.assign(segment, { shoulder: via, weight, conic_type: conicTypeOf(weight) });
      }
      const follows =
        piece.kind === TANGENT && (kind === "arc" || ahead[0] * dx + ahead[1] * dy > 0);
      if ((index || this.heading) && (follows || piece.smooth)) segment.smooth = true;
      [x, y, ahead] = [x + dx, y + dy, ringOf(leaves[0], leaves[1]) ? leaves : [1, 0]];
      need(
        this.room-- > 0 && ringOf(x, y) <= LARGEST && Number.isFinite((ringOf(x, y) + span) * grid),
      );
      segments.push(segment);
      spans.push(span);
    }
    this.pen = [x * grid, y * grid];
    if (this.heading && stroke === 0) this.heading = ahead;
    for (let track = 0; track < 3 && segments.length; track++) {
      if (!settings[4 + track]) continue;
      const [code, shift] = [settings[7 + track], settings[10 + track]];
      const step = [0.001, 1, tolerance][track] * (4 + (code & 3)) * 2 ** ((code >> 2) - 2);
      const ticks = spans.map((span) =>
        Math.max(Math.floor(Math.min(span * 2 ** shift, 2 ** 40) + 0.5), 1),
      );
      shareOut(this.knots(track, settings[4 + track] === 2, step), ticks, segments, TRACKS[track]);
    }
    if (style && segments.length) segments[0].style = styleOf(styles[style - 1]);
    return segments;
  }

  /** [tick, value] for each. The last is at Infinity, and a missing value is NaN. */
  knots(track, patchy, step) {
    const [coder, knots] = [this.coder, []];
    let [tick, value, opening, gapRank, changeRank, trend] = [0, this.values[track], true, 0, 0, 0];
    while (tick < Infinity) {
      need(this.room-- > 0);
      const gapBefore = gapRank;
      let a = ROW.gap + 12 * track + (knots.length > 1 ? gapBefore : 11);
      let b = ROW.gapByChange + 12 * track + changeRank;
      if (knots.length) {
        const gap = coder.flag(a, b, SIGN) ? Infinity : coder.number(a, b);
        [tick, gapRank] = [tick + gap, gap < Infinity ? Math.min(rank(gap), 10) : 11];
      }
      const missing = patchy && coder.flag(a, b, FLAG);
      if (!missing) {
        a = opening ? ROW.track + 2 * track : ROW.change + 12 * track + gapRank;
        b = ROW.changeByTrend + 36 * track + 12 * trend;
        b = opening ? a + 1 : b + (track ? Math.min(rank(Math.abs(value)), 11) : changeRank);
        const change = coder.signed(a, b);
        need(Math.abs((value += change)) <= LARGEST && Number.isFinite(2 * step * value));
        if (opening || !track) this.values[track] = value;
        if (!opening) {
          changeRank = 1 + Math.min(rank(Math.abs(change)), 10);
          trend = 1 + (track ? change < 0 : gapRank < gapBefore);
        }
        opening = false;
      }
      knots.push([tick, missing ? NaN : value * step]);
    }
    return knots;
  }
}

/** Give each segment its part of a track. Knots at a joint go to the segment that ends there. */
function shareOut(knots, ticks, segments, name) {
  const total = ticks.reduce((sum, count) => sum + count);
  for (const knot of knots) knot[0] = Math.min(knot[0], total);
  let [next, low] = [1, 0];
  const valueAt = (tick) => {
    const [since, value] = knots[next - 1];
    if (tick === since || next === knots.length) return value;
    return value + ((tick - since) / (knots[next][0] - since)) * (knots[next][1] - value);
  };
  segments.forEach((segment, index) => {
    const [high, along] = [low + ticks[index], [[0, valueAt(low)]]];
    for (; next < knots.length && knots[next][0] <= high; next++) {
      const [tick, value] = knots[next];
      if (tick < high || knots[next + 1]?.[0] === high)
        along.push([(tick - low) / (high - low), value]);
    }
    along.push([1, valueAt((low = high))]);
    if (name !== "width") {
      const ends = [along.shift()[1], along.pop()[1]].map((value) => (isNaN(value) ? null : value));
      if (ends[0] !== null || ends[1] !== null) segment[name] = ends;
    }
    const known = along.filter((knot) => !isNaN(knot[1]));
    if (known.length) segment[`${name}s`] = known;
  });
}
