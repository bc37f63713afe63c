// One slice that follows the settings, alone, beside a pinned one, or from both backends.

import { button, clamp, element, input, kept, press } from "./dom.js";
import { Form } from "./form.js";
import { Frames } from "./frames.js";
import { ask, Newest, Refusal } from "./server.js";
import { differenceOf, markOld, show } from "./stage.js";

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
 * @property {number} center
 * @property {number} slope
 * @property {string} unit
 * @property {number} voxel
 * @property {string[] | null} sides
 */
/** @typedef {import("./pane.js").Scene} Scene */
/** @typedef {{settings: Record<string, string>, row: number | null}} Request */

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
  #newest = new Newest();
  #frames = new Frames((row) => this.#setRow(row));
  /** @type {{scenes: Scene[], request: Request} | undefined} */
  #shown;
  /** @type {{scene: Scene, request: Request} | undefined} */
  #pinned;
  /** @type {"" | "flip" | "split" | "subtract"} */
  #against = "";

  /** @param {import("./form.js").Setting[]} settings */
  constructor(settings) {
    super();
    this.form = new Form(settings);
    this.form.addEventListener("change", () => this.load());
    for (const field of [input("row"), input("row-slider")]) {
      field.addEventListener(field.type === "range" ? "input" : "change", () => this.#setRow(field.valueAsNumber));
    }
    button("pin").onclick = () => this.#pin(this.#shown && this.current ? { scene: this.#shown.scenes[0], request: this.#shown.request } : this.#pinned);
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
    return { settings: this.form.changes, row: this.#row };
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
    if (this.facts) this.#setRow((this.#row ?? this.facts.row) + slices * this.facts.rowBin);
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
        if (pictures.length > 0) {
          this.facts = facts;
          this.#shown = { scenes: scenesOf(facts, pictures), request };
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
    const last = facts.shape[1] - 1 - (facts.shape[1] % facts.rowBin);
    for (const field of [input("row"), input("row-slider")]) Object.assign(field, { max: last, step: facts.rowBin, value: facts.row });
    element("row-field").hidden = facts.shape[1] === 1;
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

  /** @param {number} row or NaN for the middle one */
  #setRow(row) {
    const last = Number(input("row").max || Infinity);
    kept.set("row", (this.#row = Number.isNaN(row) ? null : clamp(Math.round(row), 0, last)));
    for (const field of [input("row"), input("row-slider")]) field.value = String(this.#row ?? "");
    this.load();
  }

  /** @param {{scene: Scene, request: Request} | undefined} pinned */
  #pin(pinned) {
    [this.#pinned, this.#against] = [pinned, ""];
    this.#present();
  }

  #present() {
    element("pinned-tools").hidden = !this.#pinned;
    input("divide").hidden = this.#against !== "split";
    for (const how of ["flip", "split", "subtract"]) press(how, this.#against === how);
    if (!this.#shown) return;
    const { scenes, request } = this.#shown;
    if (this.#route !== "slice" || !this.#pinned) return show(scenes);
    const [now, then] = [scenes[0], this.#pinned.scene];
    const [before, after] = [[this.#pinned.request, request], [request, this.#pinned.request]].map(([a, b]) => this.form.contrast(a.settings, b.settings));
    const [pinned, present] = [`Pinned: ${then.title}${before}`, `${now.title}${after}`];
    const scene = {
      "": () => ({ ...now, title: present }),
      flip: () => ({ ...then, title: pinned }),
      split: () => ({ ...now, title: `${pinned} ◂ ▸ ${present}`, left: { picture: then.picture, share: input("divide").valueAsNumber / 100 } }),
      subtract: () => differenceOf(now, then, "Present less pinned") ?? { ...now, title: `${present} (the pinned slice has another size)` },
    }[this.#against]();
    // One grey scale serves both, unless their units differ.
    const alike = now.unit === then.unit;
    const other = this.#against === "flip" ? now : then;
    show([scene], alike && this.#against !== "subtract" ? { measured: [now.picture, then.picture], other: other.picture } : {});
  }
}

/**
 * @param {SliceFacts} facts
 * @param {import("./server.js").Picture[]} pictures
 * @returns {Scene[]}
 */
function scenesOf({ row, unit, voxel, sides }, pictures) {
  /** @type {Scene} */
  const slice = { picture: pictures[0], title: `Row ${row}`, axes: ["x", "y"], unit, pixel: [voxel || 1, voxel || 1], metric: voxel > 0 };
  if (!sides) return [slice];
  const [gpu, cpu] = ["GPU", "CPU"].map((name, i) => ({ ...slice, picture: pictures[i], title: `${name}, row ${row}: ${sides[i]}` }));
  return [gpu, cpu, differenceOf(gpu, cpu, "GPU less CPU") ?? slice];
}
