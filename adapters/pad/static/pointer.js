// Pointer events as strokes, one at a time, from a pen, a finger or a mouse.

const PRIMARY = 1; // in `buttons`: a tip, a finger or the left button, and not an eraser
const PALM_MILLISECONDS = 500; // a touch so soon after a pen was seen is the hand that holds it
const HOLD_MILLISECONDS = 600;
const HOLD_RADIUS = 4; // pixels by which a hand that is still may tremble
// A second finger that lands this soon, or before the first has gone this far, makes a gesture.
const GESTURE_MILLISECONDS = 250;
const GESTURE_PIXELS = 12;

let penSeen = -Infinity;

export const isPalm = ({ pointerType, timeStamp }) =>
  pointerType === "touch" && timeStamp - penSeen < PALM_MILLISECONDS;

/**
 * While the paper is drawable, `hand` is told to `begin`, `move`, `end` and `discard` ink, when the
 * pointer is on `hold` and begins to `stir` again, and when it comes to `leave` the paper.
 */
export function followPointer(paper, toInk, hand) {
  let active = null;
  let travel = 0;
  /** The latest sample; and where the pointer came to rest, with the count of samples since. */
  let before, rest;
  const on = (type, listener) => paper.addEventListener(type, listener);
  const isActive = (event) => event.pointerId === active?.pointerId;

  function finish(keep) {
    active = null;
    clearTimeout(rest.timer);
    if (keep) hand.end();
    else hand.discard();
  }

  function notePen(event) {
    if (event.pointerType === "pen") penSeen = event.timeStamp;
  }

  function watchForHold({ point: [x, y] }) {
    if (rest && Math.hypot(x - rest.x, y - rest.y) <= HOLD_RADIUS) return rest.samples++;
    if (rest?.isHeld) hand.stir();
    clearTimeout(rest?.timer);
    rest = { x, y, samples: 1, isHeld: false, timer: 0 };
  }

  function hold() {
    rest.isHeld = true;
    hand.hold(rest.samples);
  }

  /** Ink stops at the paper's edge, so that there is none that cannot be seen. */
  function move(events) {
    const { left, top, width, height } = paper.getBoundingClientRect();
    const isInside = ({ point: [x, y] }) => x >= 0 && x <= width && y >= 0 && y <= height;
    const run = [];
    const flush = () => {
      if (run.length) hand.move(run.splice(0).map((one) => ({ ...one, point: toInk(one.point) })));
    };
    for (const event of events) {
      const sample = sampleOf(event, left, top);
      const [was, is] = [before && isInside(before), isInside(sample)];
      if (before && !was && is) run.push({ ...sample, point: edge(sample, before, width, height) });
      if (is) run.push(sample);
      if (was && !is) {
        run.push({ ...sample, point: edge(before, sample, width, height) });
        flush();
        hand.leave();
      }
      watchForHold((before = sample));
    }
    flush();
    rest.timer ||= setTimeout(hold, HOLD_MILLISECONDS);
  }

  on("pointerdown", (event) => {
    notePen(event);
    if (active?.pointerType === "touch") {
      const isNew = event.timeStamp - active.timeStamp < GESTURE_MILLISECONDS;
      const isGesture = event.pointerType === "touch" && (isNew || travel < GESTURE_PIXELS);
      if (isGesture || event.pointerType === "pen") finish(false);
      if (isGesture) return;
    }
    if (active || isPalm(event) || !(event.buttons & PRIMARY) || !paper.matches(".drawable"))
      return;
    [active, before, rest, travel] = [event, null, null, 0];
    hand.begin();
    move([event]);
    if (event.isTrusted) paper.setPointerCapture(event.pointerId);
  });

  on("pointermove", (event) => {
    notePen(event);
    if (!isActive(event)) return;
    // With a second button held, lifting the first is only a move.
    if (!(event.buttons & PRIMARY)) return finish(true);
    const gone = Math.hypot(event.clientX - active.clientX, event.clientY - active.clientY);
    travel = Math.max(travel, gone);
    const coalesced = event.getCoalescedEvents?.() ?? [];
    move(coalesced.length ? coalesced : [event]);
  });

  for (const type of ["pointerup", "pointercancel", "lostpointercapture"]) {
    on(type, (event) => {
      notePen(event);
      // The system cancels a touch that it takes for a palm or a gesture. Other ink was meant.
      if (isActive(event)) finish(type !== "pointercancel" || event.pointerType !== "touch");
    });
  }

  on("contextmenu", (event) => event.preventDefault()); // a long press would open it
  // A stroke that is under way when the page is left is kept as far as it got.
  for (const type of ["beforeunload", "pagehide"]) {
    addEventListener(type, () => active && finish(true), { capture: true });
  }
}

function sampleOf({ clientX, clientY, timeStamp, pointerType, pressure }, left, top) {
  const time = performance.timeOrigin + timeStamp;
  const sample = { point: [clientX - left, clientY - top], time };
  return pointerType === "pen" ? { ...sample, pressure } : sample;
}

/** Where the way from a sample on the paper to one beyond it crosses the edge. */
function edge({ point: from }, { point: to }, ...size) {
  const shares = size.map((side, axis) => {
    const limit = Math.max(0, Math.min(side, to[axis]));
    return limit === to[axis] ? 1 : (limit - from[axis]) / (to[axis] - from[axis]);
  });
  return from.map((value, axis) => value + Math.min(...shares) * (to[axis] - value));
}
