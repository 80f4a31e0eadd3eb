// A snapped figure is drawn with the pressure and width of the ink that it stands for.

import { trace } from "./stream-seg.js";

const STEPS = 4; // at which each piece of a traced segment looks for its nearest sample

/** Each place along these segments takes the readings of the nearest sample in `inks`. */
export function pressed(segments, inks) {
  if (!inks.some(({ pressure, width }) => pressure || width)) return segments;
  return segments.map((segment) => {
    const nearest = placesAlong(segment).map(([u, point]) => [u, ...nearestTo(point, inks)]);
    const knots = (track) =>
      nearest.map(([u, ink, k]) => [u, ink[track]?.[k]]).filter(([, value]) => value != null);
    const [pressures, widths] = [knots("pressure"), knots("width")];
    const ends = pressures.length > 1 && [pressures.shift()[1], pressures.pop()[1]];
    return { ...segment, ...(ends && { pressure: ends, pressures }), ...(widths[0] && { widths }) };
  });
}

/** [u, point], where u is the share of the segment's length. */
function placesAlong(segment) {
  const places = [[0, segment.start]];
  const curve = (cx, cy, x, y) => {
    const from = places.at(-1)[1];
    for (let t = 1 / STEPS; t <= 1; t += 1 / STEPS) {
      const mix = (a, control, b) => (1 - t) * ((1 - t) * a + 2 * t * control) + t * t * b;
      const [[length, [px, py]], to] = [places.at(-1), [mix(from[0], cx, x), mix(from[1], cy, y)]];
      places.push([length + Math.hypot(to[0] - px, to[1] - py), to]);
    }
  };
  const lineTo = (x, y) => curve((segment.start[0] + x) / 2, (segment.start[1] + y) / 2, x, y);
  trace({ moveTo() {}, lineTo, quadraticCurveTo: curve }, [segment], { accuracy: Infinity });
  return places.map(([length, point]) => [length / places.at(-1)[0] || 0, point]);
}

function nearestTo([x, y], inks) {
  let [least, found] = [Infinity, [{}, 0]];
  for (const ink of inks) {
    ink.points.forEach((point, k) => {
      const gap = (point[0] - x) ** 2 + (point[1] - y) ** 2;
      if (gap < least) [least, found] = [gap, [ink, k]];
    });
  }
  return found;
}
