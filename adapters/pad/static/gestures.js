// Zooming and panning: by two fingers, the wheel, or a drag that does not draw.

import { isPalm } from "./pointer.js";

const MIDDLE = 4; // in `buttons`
const LEAST_DRAG = 5; // pixels; less is a tap
const WHEEL_DOUBLING = 200; // pixels of scrolling that double the zoom
const LINE_PIXELS = 16;

/** The `view` is moved unless the pen `isBusy`. `tap` is told of a press that went nowhere. */
export function followGestures(paper, view, isBusy, tap) {
  const pointers = new Map();
  let travel = 0;

  function placeOf({ clientX, clientY }) {
    const { left, top } = paper.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  function grip() {
    const [[ax, ay], [bx, by] = [ax, ay]] = pointers.values();
    return { x: (ax + bx) / 2, y: (ay + by) / 2, spread: Math.hypot(bx - ax, by - ay) };
  }

  paper.addEventListener("pointerdown", (event) => {
    const draws = paper.matches(".drawable") && event.pointerType !== "touch";
    if (isPalm(event) || (draws && !(event.buttons & MIDDLE))) return;
    travel = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, placeOf(event));
    if (event.isTrusted) paper.setPointerCapture(event.pointerId);
  });

  paper.addEventListener("pointermove", (event) => {
    if (isPalm(event)) pointers.delete(event.pointerId);
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, placeOf(event));
    const { x, y, spread } = grip();
    const shift = [x - before.x, y - before.y];
    travel += Math.hypot(...shift);
    const factor = spread && before.spread ? spread / before.spread : 1;
    if (!isBusy()) view.move(factor, [before.x, before.y], shift);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    paper.addEventListener(type, (event) => {
      const isTap = type === "pointerup" && event.button === 0 && travel < LEAST_DRAG;
      if (pointers.delete(event.pointerId) && isTap) tap(...placeOf(event));
    });
  }

  paper.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (isBusy()) return;
    const unit = event.deltaMode ? LINE_PIXELS : 1;
    const shift = [-unit * event.deltaX, -unit * event.deltaY];
    // A pinch on a trackpad comes as the wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) view.move(2 ** (shift[1] / WHEEL_DOUBLING), placeOf(event));
    else view.move(1, [0, 0], shift);
  });
}
