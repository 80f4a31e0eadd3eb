// Events, grouped. A stroke is a list of `segment` events, and a drawing is a `drawing` event
// with a list of `strokes`.

/** The drawings in a list of events, or in the text of a .jsonl file. */
export function drawingsOf(events) {
  if (typeof events === "string") {
    events = (events.match(/^.*\S.*$/gm) ?? []).map((line) => JSON.parse(line.trim()));
  }
  const drawings = [];
  const pens = new Map();
  for (const event of events) {
    if (!pens.has(event.drawing)) pens.set(event.drawing, { heading: { drawing: event.drawing } });
    const pen = pens.get(event.drawing);
    if (event.event === "drawing") pen.heading = event;
    if (event.event !== "segment") continue;
    const isNewStroke = event.index === 0 || event.stroke !== pen.number;
    // A live feed repeats its heading; a name that counts from zero again is a new drawing.
    if (!pen.drawing || (isNewStroke && event.stroke === 0)) {
      drawings.push((pen.drawing = { ...pen.heading, strokes: [] }));
    }
    if (isNewStroke) pen.drawing.strokes.push([]);
    pen.drawing.strokes.at(-1).push(event);
    pen.number = event.stroke;
  }
  return drawings;
}
