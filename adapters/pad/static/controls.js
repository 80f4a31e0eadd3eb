// The settings, the switches and the colour: what they do, and keeping them with the drawing.

import { settings } from "./link.js";
import { switches } from "./page.js";
import { $ } from "./readouts.js";

const SLIDER_REST = 40; // milliseconds before a moving slider is obeyed

export class Controls {
  #sheet;
  #boards;
  #view;
  /** What the server was started with. The controls are reset for one that was told otherwise. */
  #given;
  #sliderRest = 0;

  constructor(sheet, boards, view) {
    [this.#sheet, this.#boards, this.#view] = [sheet, boards, view];
    for (const swatch of $("colours").elements) swatch.style.setProperty("--ink", swatch.value);
    const { given, colour = "", camera, ...others } = sheet.controls ?? {};
    this.#given = given;
    $("colours").elements.colour.value = colour;
    boards.sketch.colour = colour || null;
    if (camera) boards.sketch.page.camera = camera;
    this.#set(others);

    $("engine").addEventListener("input", ({ target }) => {
      if (target.name === "joints") settings.joints = target.value;
      else settings.scale = 2 ** target.valueAsNumber;
      this.keep();
      view.requestFrame();
      clearTimeout(this.#sliderRest);
      this.#sliderRest = setTimeout(() => boards.current.link.connect(), SLIDER_REST);
    });
    $("snap").addEventListener("change", ({ target }) => this.#change({ snapAll: target.checked }));
    $("overlay").addEventListener("change", ({ target }) =>
      this.#change({ overlay: target.checked }),
    );
    $("colours").addEventListener("change", ({ target }) => {
      boards.sketch.colour = target.value || null;
      this.showColours();
    });
  }

  /** The overlay's colours would hide the ink's own. */
  showColours() {
    this.#change({ overlay: false });
  }

  greeted({ tolerance, joints, source }) {
    const [before, given] = [this.#given, JSON.stringify([tolerance, joints, source?.name])];
    this.#given = given;
    settings.joints ??= joints;
    if (!before || before === given) return;
    this.#set({ joints });
    queueMicrotask(() => this.#boards.current.link.connect());
  }

  keep() {
    const { colour, page } = this.#boards.sketch;
    const kept = { given: this.#given, colour: colour ?? "", camera: page.camera };
    this.#sheet.controls = { ...settings, ...switches, ...kept };
  }

  #change(changes) {
    this.#set({ ...settings, ...switches, ...changes });
    this.keep();
  }

  #set({ scale = 1, joints, overlay = false, snapAll = false }) {
    Object.assign(settings, { scale }, joints && { joints });
    Object.assign(switches, { overlay, snapAll });
    [$("tolerance").value, $("overlay").checked, $("snap").checked] = [
      Math.log2(scale),
      overlay,
      snapAll,
    ];
    this.#view.refresh();
  }
}
