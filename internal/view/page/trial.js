// One slice that follows the settings, alone, beside a pinned one, or from both backends.

import { button, clamp, digits, element, input, kept, press, refuseIn } from "./dom.js";
import { Form } from "./form.js";
import { Frames } from "./frames.js";
import { resample, subtract } from "./pictures.js";
import { ask, Newest, Refusal } from "./server.js";
import { differenceScene, markOld, show } from "./stage.js";

/**
 * @typedef {object} SliceFacts as slices.go describes them
 * @property {string[]} notes
 * @property {import("./form.js").Remark[]} warnings
 * @property {import("./form.js").Remark[]} questions
 * @property {import("./form.js").Chosen} chosen
 * @property {[string, string]} commands
 * @property {[number, number, number]} shape
 * @property {number} row
 * @property {number} rowBin
 * @property {number} rows
 * @property {number} detectorRow
 * @property {boolean} freeGrid
 * @property {number} center
 * @property {number} slope
 * @property {string} unit
 * @property {number} voxel
 * @property {number} columns
 * @property {number} side
 * @property {[number, number]} corner
 * @property {number} step
 * @property {number} steps
 * @property {string} time
 * @property {number} version
 * @property {string[] | null} sides
 */
/** @typedef {import("./pane.js").Scene} Scene */
/** @typedef {{settings: Record<string, string>, row: number | null, step: number | null}} Request */
/** @typedef {{scenes: Scene[], facts: SliceFacts, request: Request}} Shown */

/** Tells with the event "change" that its facts, or whether they are current, have changed. */
export class Trial extends EventTarget {
  /** @type {SliceFacts | undefined} of the slice on show */
  facts;
  /** Whether that slice is the one of the present settings. */
  current = false;
  /** How long it took, from the last change, in ms. */
  took = 0;
  /** @type {"slice" | "backends" | undefined} */
  #route;
  /** @type {number | null} */
  #row = kept.get("row");
  /** @type {number | null} of a series */
  #step = kept.get("step");
  #newest = new Newest();
  #frames = new Frames((row) => this.#setRow(row));
  /** @type {Shown | undefined} */
  #shown;
  /** @type {Shown | undefined} */
  #pinned;
  /** @type {ReturnType<typeof aligned> | undefined} the pinned slice on the grid of the one on show, once that is needed */
  #beside;
  /** That of the scan's files, as last heard of. */
  #version = 0;
  /** @type {"" | "flip" | "split" | "subtract"} */
  #against = "";

  /** @param {import("./form.js").Setting[]} settings */
  constructor(settings) {
    super();
    this.form = new Form(settings);
    this.form.addEventListener("change", () => this.load());
    input("row").onchange = () => this.#readRow();
    input("row").onkeydown = (event) => {
      const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!sign) return;
      event.preventDefault();
      this.step(sign * (event.shiftKey ? 10 : 1));
    };
    input("row-slider").oninput = () => this.#setRow(input("row-slider").valueAsNumber);
    input("step-slider").oninput = () => {
      kept.set("step", (this.#step = input("step-slider").valueAsNumber));
      this.load();
    };
    button("pin").onclick = () => this.#pin(this.#shown && this.current ? this.#shown : this.#pinned);
    button("unpin").onclick = () => this.#pin(undefined);
    for (const how of /** @type {const} */ (["flip", "split", "subtract"])) {
      button(how).onclick = () => {
        this.#against = this.#against === how || !this.#pinned ? "" : how;
        this.#present();
      };
    }
    input("divide").oninput = () => this.#present();
  }

  /** @returns {Request} */
  request() {
    return { settings: this.form.changes, row: this.#row, step: this.#step };
  }

  /**
   * Takes the stage, or with nothing leaves it.
   * @param {"slice" | "backends" | undefined} route
   */
  open(route) {
    [this.#route, this.#shown] = [route, undefined];
    this.#newest.drop();
    this.#frames.pause();
    if (route) show([]);
    this.load();
  }

  /** @param {number} slices */
  step(slices) {
    if (this.facts) this.#setRow(input("row-slider").valueAsNumber + slices * this.facts.rowBin);
  }

  /**
   * Asks again if the scan's files have changed.
   * @param {number} version
   */
  followFiles(version) {
    if (version <= this.#version) return;
    this.#version = version;
    this.load();
  }

  /** Asks for the slice of the present settings. */
  load() {
    const [route, request, start] = [this.#route, this.request(), performance.now()];
    if (!route) return;
    this.#frames.pause();
    this.#setCurrent(false, this.#shown ? "Earlier settings: the new slice is on its way" : "The slice is on its way");
    this.#newest.run(async (signal, wanted) => {
      try {
        /** @type {{facts: SliceFacts, pictures: import("./server.js").Picture[]}} */
        const { facts, pictures } = await ask(route, request, signal);
        if (signal.aborted) return;
        this.#version = Math.max(this.#version, facts.version);
        if (pictures.length > 0) {
          this.facts = facts;
          [this.#shown, this.#beside] = [{ scenes: scenesOf(facts, pictures), facts, request }, undefined];
          this.#present();
        }
        if (!wanted()) return;
        this.took = performance.now() - start;
        this.#accept(facts, pictures.length > 0);
        this.#frames.follow(request, facts, pictures.at(-1));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (!wanted()) return;
        this.form.refuse(error);
        this.#setCurrent(false, this.#shown ? "Refused: this is the last slice, of earlier settings" : `No slice: ${error.message}`, true);
      }
    });
  }

  /**
   * @param {SliceFacts} facts
   * @param {boolean} made
   */
  #accept(facts, made) {
    this.form.accept(facts);
    Object.assign(input("row-slider"), { max: facts.rows - facts.rowBin, step: facts.rowBin, value: facts.row });
    if (!input("row").ariaInvalid) input("row").value = String(facts.row);
    element("row-field").hidden = facts.rows === 1;
    Object.assign(input("step-slider"), { max: facts.steps - 1, value: facts.step });
    element("step-time").textContent = `${facts.step}, at ${facts.time}`;
    element("step-field").hidden = facts.steps < 2;
    const waiting = this.#shown ? "This is the last slice, of earlier settings" : "No slice yet";
    this.#setCurrent(made, made ? "" : `${waiting}: answer the question among the settings`, true);
  }

  /**
   * @param {boolean} current
   * @param {string} reason
   */
  #setCurrent(current, reason, refused = false) {
    this.current = current;
    markOld(reason, refused);
    this.dispatchEvent(new Event("change"));
  }

  #readRow() {
    const [text, rows] = [input("row").value.trim(), this.facts?.rows ?? Infinity];
    if (text === "" || (/^\d{1,9}$/.test(text) && Number(text) < rows)) this.#setRow(text === "" ? null : Number(text));
    else refuseIn("about-row", `row "${text}": give a whole number${this.facts ? ` from 0 to ${rows - 1}` : ""}`, input("row"));
  }

  /** @param {number | null} row or null for the middle one */
  #setRow(row) {
    kept.set("row", (this.#row = row === null ? null : clamp(Math.round(row), 0, (this.facts?.rows ?? Infinity) - 1)));
    refuseIn("about-row", "", input("row"));
    for (const field of [input("row"), input("row-slider")]) field.value = String(this.#row ?? "");
    this.load();
  }

  /** @param {Shown | undefined} pinned */
  #pin(pinned) {
    [this.#pinned, this.#against, this.#beside] = [pinned, "", undefined];
    this.#present();
  }

  #present() {
    element("pinned-tools").hidden = !this.#pinned;
    input("divide").hidden = this.#against !== "split";
    for (const how of ["flip", "split", "subtract"]) press(how, this.#against === how);
    if (!this.#shown) return;
    const { scenes, request } = this.#shown;
    if (this.#route !== "slice" || !this.#pinned) return show(scenes);
    const [now, { picture, done }] = [scenes[0], (this.#beside ??= aligned(this.#pinned, this.#shown))];
    const [before, after] = [[this.#pinned.request, request], [request, this.#pinned.request]].map(([a, b]) => this.form.contrast(a.settings, b.settings));
    const [pinned, present] = [`Pinned: ${this.#pinned.scenes[0].title}${before}`, `${now.title}${after}`];
    if (!picture) {
      const why = this.#against ? " (the two slices have no place in common)" : "";
      return show([this.#against === "flip" ? { ...this.#pinned.scenes[0], title: pinned + why } : { ...now, title: present + why }]);
    }
    const share = input("divide").valueAsNumber / 100;
    ({
      "": () => show([{ ...now, title: present }], { other: picture }),
      flip: () => show([{ ...now, picture, title: pinned + done }], { other: now.picture }),
      split: () => show([{ ...now, title: `${pinned}${done} ◂ ▸ ${present}`, left: { picture, share } }], { other: picture }),
      subtract: () => show([differenceScene(now, subtract(now.picture, picture), `Present less pinned${done}`)]),
    })[this.#against]();
  }
}

/**
 * Returns one slice on the grid and in the unit of another, or no picture if they do not overlap, and words what that took.
 * A place is the same in both if it lies as many of the detector's columns from the axis.
 * @param {Shown} slice
 * @param {Shown} other
 */
function aligned({ scenes: [{ picture }], facts: from }, { scenes: [{ picture: onto }], facts: to }) {
  const size = to.columns / from.columns;
  const start = to.corner.map((at, axis) => at * size - from.corner[axis]);
  const factor = Number(((from.side * size) / to.side).toPrecision(12));
  const done = [
    size !== 1 || !start.every(Number.isInteger) ? "resampled" : "",
    factor !== 1 ? `times ${digits(factor)} for the present pixel size` : "",
  ].filter(Boolean).join(", ");
  const same = !done && String([start, picture.width, picture.height]) === String([0, 0, onto.width, onto.height]);
  const moved = same ? { ...onto, samples: picture.samples } : resample(picture, onto, start, size, factor);
  return { picture: moved.samples.every(Number.isNaN) ? undefined : moved, done: done && ` (${done})` };
}

/**
 * @param {SliceFacts} facts
 * @param {import("./server.js").Picture[]} pictures
 * @returns {Scene[]}
 */
function scenesOf({ row, step, steps, unit, voxel, sides }, pictures) {
  /** @type {Scene} */
  const slice = { picture: pictures[0], title: `Row ${row}${steps > 0 ? `, step ${step}` : ""}`, axes: ["x", "y"], unit, pixel: [voxel || 1, voxel || 1], metric: voxel > 0 };
  if (!sides) return [slice];
  const [gpu, cpu] = ["GPU", "CPU"].map((name, i) => ({ ...slice, picture: pictures[i], title: `${name}, row ${row}: ${sides[i]}` }));
  return [gpu, cpu, differenceScene(gpu, subtract(gpu.picture, cpu.picture), "GPU less CPU")];
}
