// The projection and the sinogram, beside the slice.

import { button, digits, element, input, kept, press } from "./dom.js";
import { Pane } from "./pane.js";
import { rangeOf } from "./pictures.js";
import { ask, Newest, Refusal } from "./server.js";
import { readFrom } from "./stage.js";

/** @typedef {import("./server.js").Picture} Picture */

const kinds = ["raw", "corrected", "unexplained"];

export class Frames {
  projection = new Pane();
  sinogram = new Pane();
  #kind = String(kept.get("frames") ?? "raw");
  #slider = input("view");
  #newest = new Newest();
  /** @type {{request: object, facts: import("./trial.js").SliceFacts, sinogram?: Picture} | undefined} */
  #of;
  #pickRow;

  /** @param {(row: number) => void} pickRow */
  constructor(pickRow) {
    this.#pickRow = pickRow;
    for (const pane of [this.projection, this.sinogram]) {
      element("frames").append(pane.figure);
      readFrom(pane);
    }
    for (const id of kinds) {
      button(id).onclick = () => {
        kept.set("frames", (this.#kind = id));
        this.#load();
      };
    }
    this.#slider.oninput = () => this.#load();
    this.#load();
  }

  /** Makes way for a slice. */
  pause() {
    this.#newest.drop();
    this.#of = undefined;
    element("frames").classList.add("old");
  }

  /**
   * Shows the frames of a slice.
   * @param {object} request
   * @param {import("./trial.js").SliceFacts} facts
   * @param {Picture} [sinogram] the corrected one, which came with it
   */
  follow(request, facts, sinogram) {
    this.#of = { request, facts, sinogram };
    this.#slider.max = String(facts.shape[0] - 1);
    this.#load();
  }

  #load() {
    for (const id of kinds) press(id, id === this.#kind);
    if (!this.#of) return;
    const { request, facts, sinogram } = this.#of;
    const [view, corrected] = [this.#slider.valueAsNumber, this.#kind === "corrected" && sinogram !== undefined];
    this.projection.figure.hidden = facts.shape[1] === 1 && this.#kind !== "unexplained";
    this.#newest.run(async (signal) => {
      try {
        if (this.#kind === "unexplained") {
          this.#showFit(await ask("frames", { ...request, fit: true }, signal));
          return;
        }
        /** @type {{facts: {degrees: number | null}, pictures: Picture[]}} */
        const { facts: { degrees }, pictures } = await ask("frames", { ...request, view, corrected }, signal);
        this.#show(facts, view, degrees, pictures[0], pictures[1] ?? sinogram, corrected);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.projection.caption.textContent = error.message;
      }
    });
  }

  /** @param {{facts: {unexplained: number}, pictures: Picture[]}} fit */
  #showFit({ facts, pictures: [whole, left] }) {
    this.projection.show({ picture: whole, range: rangeOf([whole], 0.002), axes: ["column", "view"], title: "Coarse sinogram" });
    this.sinogram.show({
      picture: left, range: rangeOf([left], 0.002), axes: ["column", "view"], title: `Unexplained: ${digits(100 * facts.unexplained)}%`,
    });
    element("frames").classList.remove("old");
  }

  /**
   * @param {import("./trial.js").SliceFacts} facts
   * @param {number} view
   * @param {number | null} degrees
   * @param {Picture} frame
   * @param {Picture} lines
   * @param {boolean} corrected
   */
  #show({ shape, center, slope, detectorRow: row, freeGrid }, view, degrees, frame, lines, corrected) {
    const column = (/** @type {number} */ at) => center + (corrected ? 0 : slope * (at - (shape[1] - 1) / 2));
    const kind = corrected ? "Corrected" : "Raw";
    this.projection.show({
      picture: frame, range: rangeOf([frame], 0.002), axes: ["column", "row"], marks: [undefined, row],
      pixel: shape[1] > shape[2] / 8 ? [1, 1] : undefined, // a few rows would be too thin to see
      title: `${kind} view ${view}${degrees === null ? "" : `, ${digits(degrees)}°`}`,
      axis: [-0.5, shape[1] - 0.5].map((at) => [column(at), at]),
      pick: freeGrid ? undefined : ([, picked]) => this.#pickRow(picked), // a row does not tell a free grid's slice
    });
    this.sinogram.show({
      picture: lines, range: rangeOf([lines], 0.002), axes: ["column", corrected ? "angle" : "view"],
      marks: [undefined, corrected ? (degrees ?? undefined) : view], title: `${kind} sinogram of row ${row}`,
      axis: [-0.5, lines.height - 0.5].map((line) => [column(row), lines.first[1] + line * lines.step[1]]),
    });
    element("frames").classList.remove("old");
  }
}
