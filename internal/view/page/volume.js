// A volume in three planes, or one plane of two volumes with their difference.

import { button, clamp, element, find, kept, make } from "./dom.js";
import { lengthText } from "./pictures.js";
import { ask, Newest, Refusal } from "./server.js";
import { differenceOf, markOld, show } from "./stage.js";

/**
 * @typedef {object} VolumeFacts as volumes.go describes them
 * @property {number} serial
 * @property {string[]} names
 * @property {number[]} shape
 * @property {number[]} voxel
 * @property {string} unit
 * @property {string[]} warnings
 */

const names = ["slice", "y", "x"];
/** For the plane across each axis, the axes that run across and down it. */
const within = [[2, 1], [2, 0], [1, 0]];

export class Volume {
  /** @type {VolumeFacts | undefined} */
  facts;
  #open = false;
  #place = [0, 0, 0];
  /** @type {({index: number, pictures: import("./server.js").Picture[]} | undefined)[]} */
  #planes = [];
  /** @type {(number | undefined)[]} the planes that were asked for last */
  #asked = [];
  #loaders = names.map(() => new Newest());
  #across = find("across", HTMLSelectElement);
  #controls = names.map((name, axis) => {
    const fields = ["number", "range"].map((type) => make("input", { type, min: "0", step: "1", ariaLabel: name }));
    Object.assign(fields[0], { id: `place-${name}`, onchange: () => this.#moveAlong(axis, fields[0].valueAsNumber) });
    Object.assign(fields[1], { tabIndex: -1, oninput: () => this.#moveAlong(axis, fields[1].valueAsNumber) });
    element("sliders").append(make("div", { className: "field" }, make("label", { htmlFor: fields[0].id }, name), ...fields));
    return fields;
  });

  constructor() {
    this.#across.append(...names.map((name) => make("option", {}, name)));
    this.#across.onchange = () => this.#load();
    button("compare").onclick = async () => {
      const verdict = element("verdict");
      verdict.textContent = "Reading both volumes";
      try {
        /** @type {{facts: {text: string, at: number[] | null}}} */
        const { facts } = await ask("difference");
        verdict.textContent = facts.text;
        if (facts.at) this.#moveTo(facts.at);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        verdict.textContent = error.message;
      }
    };
  }

  /** @param {VolumeFacts | undefined} facts */
  take(facts) {
    [this.facts, this.#planes, this.#asked] = [facts, [], []];
    if (!facts) return;
    const { shape, voxel, warnings } = facts;
    const lines = facts.names.map((name, i) => (facts.names.length > 1 ? `${"AB"[i]}: ${name}` : name));
    lines.push(`${shape.join(" × ")} voxels${voxel[2] > 0 ? ` of ${lengthText(voxel[2])}` : ""}`);
    element("volume-about").textContent = lines.join("\n");
    element("volume-warnings").replaceChildren(...warnings.map((warning) => make("p", { className: "warning" }, warning)));
    element("pair-tools").hidden = facts.names.length < 2;
    this.#controls.forEach((fields, axis) => fields.forEach((field) => (field.max = String(shape[axis] - 1))));
    this.#moveTo(kept.get(`place ${facts.serial}`) ?? shape.map((n) => Math.floor(n / 2)));
  }

  /** @param {boolean} open */
  open(open) {
    [this.#open, this.#asked] = [open, this.#planes.map((plane) => plane?.index)];
    this.#loaders.forEach((loader) => loader.drop());
    this.#load();
  }

  /** @param {number} planes */
  step(planes) {
    const [axis] = this.#axes();
    this.#moveAlong(axis, this.#place[axis] + planes);
  }

  /** Returns the axes across which planes are shown. */
  #axes() {
    if (this.facts?.names.length === 2) return [this.#across.selectedIndex];
    return this.facts?.shape[0] === 1 ? [0] : [0, 1, 2];
  }

  /**
   * @param {number} axis
   * @param {number} index
   */
  #moveAlong(axis, index) {
    this.#moveTo(this.#place.map((at, i) => (i === axis && !Number.isNaN(index) ? index : at)));
  }

  /** @param {number[]} place */
  #moveTo(place) {
    if (!this.facts) return;
    const { shape, serial } = this.facts;
    kept.set(`place ${serial}`, (this.#place = place.map((at, axis) => clamp(Math.round(at), 0, shape[axis] - 1))));
    this.#controls.forEach((fields, axis) => fields.forEach((field) => (field.valueAsNumber = this.#place[axis])));
    this.#load();
  }

  #load() {
    const { facts } = this;
    if (!this.#open || !facts) return;
    for (const axis of this.#axes().filter((axis) => this.#asked[axis] !== this.#place[axis])) {
      const index = (this.#asked[axis] = this.#place[axis]);
      this.#loaders[axis].run(async (signal) => {
        try {
          const { pictures } = await ask("plane", { axis, index }, signal);
          if (this.facts !== facts) return;
          this.#planes[axis] = { index, pictures };
          this.#present();
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          this.#asked[axis] = undefined;
          if (this.#open) markOld(error.message, true);
        }
      });
    }
    this.#present();
  }

  #present() {
    if (!this.#open || !this.facts) return;
    const axes = this.#axes();
    markOld(axes.every((axis) => this.#planes[axis]?.index === this.#place[axis]) ? "" : "Reading the planes");
    if (this.facts.names.length < 2) return show(axes.map((axis) => this.#scene(axis, 0, "")), { apart: true });
    const [a, b] = ["A, ", "B, "].map((name, i) => this.#scene(axes[0], i, name));
    show([a, b, a && b && differenceOf(a, b, "A less B")], { other: b?.picture });
  }

  /**
   * @param {number} axis
   * @param {number} volume
   * @param {string} name
   * @returns {import("./pane.js").Scene | undefined}
   */
  #scene(axis, volume, name) {
    const plane = this.#planes[axis];
    if (!plane || !this.facts) return undefined;
    const { voxel, unit } = this.facts;
    const [across, down] = within[axis];
    const picture = plane.pictures[volume];
    const side = (/** @type {number} */ along) => voxel[along] || voxel[2] || 1;
    return {
      picture, unit, axes: [names[across], names[down]], pixel: [side(across), side(down)], metric: voxel[2] > 0,
      title: `${name}${names[axis]} ${plane.index}${picture.step[0] > 1 ? `, 1 sample in ${picture.step[0]} each way` : ""}`,
      marks: [this.#place[across], this.#place[down]],
      pick: ([u, v]) => this.#moveTo(this.#place.map((at, i) => (i === across ? u : i === down ? v : at))),
    };
  }
}
