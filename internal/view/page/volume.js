// A volume in three planes, or one plane of two volumes with their difference.

import { button, clamp, element, find, input, kept, make } from "./dom.js";
import { lengthText } from "./pictures.js";
import { ask, Newest, Refusal } from "./server.js";
import { differenceScene, markOld, show } from "./stage.js";

/**
 * @typedef {object} Grid as grid.go describes it
 * @property {string} name
 * @property {string} unit
 * @property {number[]} first
 * @property {number[]} step
 * @property {number[]} voxel
 * @property {number[]} aspect
 */
/**
 * @typedef {object} VolumeFacts as volumes.go describes them
 * @property {number} serial
 * @property {number[]} shape
 * @property {string[]} times
 * @property {Grid[]} grids
 * @property {string} unlike
 * @property {string[]} warnings
 * @property {{command: string, settings: Record<string, string> | null} | null} made
 */
/** @typedef {Omit<import("./pictures.js").Difference, "picture"> | null} Tally */

const names = ["slice", "y", "x"];
/** For the plane across each axis, the axes that run across and down it. */
const within = [[2, 1], [2, 0], [1, 0]];

export class Volume {
  /** @type {VolumeFacts | undefined} */
  facts;
  #open = false;
  /** In indices, where the user sees numbers. */
  #place = [0, 0, 0];
  /** @type {({index: number, step: number, tally: Tally, pictures: import("./server.js").Picture[]} | undefined)[]} */
  #planes = [];
  /** @type {(number | undefined)[]} the planes that were asked for last */
  #asked = [];
  /** That of a series. */
  #step = 0;
  #loaders = names.map(() => new Newest());
  #across = find("across", HTMLSelectElement);
  #controls = names.map((name, axis) => {
    const fields = ["number", "range"].map((type) => make("input", { type, min: "0", step: "1", ariaLabel: name }));
    const move = (/** @type {HTMLInputElement} */ field) => this.facts && this.#moveAlong(axis, indexOf(this.facts.grids[0], axis, field.valueAsNumber));
    Object.assign(fields[0], { id: `place-${name}`, onchange: () => move(fields[0]) });
    Object.assign(fields[1], { tabIndex: -1, oninput: () => move(fields[1]) });
    element("sliders").append(make("div", { className: "field" }, make("label", { htmlFor: fields[0].id }, name), ...fields));
    return fields;
  });

  constructor() {
    this.#across.append(...names.map((name) => make("option", {}, name)));
    this.#across.onchange = () => this.#load();
    input("time-slider").oninput = () => this.#setStep(input("time-slider").valueAsNumber);
    button("compare").onclick = async () => {
      const verdict = element("verdict");
      verdict.textContent = "Reading both volumes";
      try {
        /** @type {{facts: {text: string, at: number[] | null, step: number}}} */
        const { facts } = await ask("difference");
        verdict.textContent = facts.text;
        if (facts.at) this.#setStep(facts.step);
        if (facts.at) this.#moveTo(facts.at);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        verdict.textContent = error.message;
      }
    };
  }

  /** @param {VolumeFacts | undefined} facts */
  take(facts) {
    if (JSON.stringify(facts) === JSON.stringify(this.facts)) return;
    [this.facts, this.#planes, this.#asked] = [facts, [], []];
    if (!facts) return;
    const { shape, grids, unlike, warnings } = facts;
    const lines = grids.map((grid, i) => `${grids.length > 1 ? `${"AB"[i]}: ` : ""}${grid.name}\n${shape.join(" × ")} voxels${sidesText(grid)}`);
    element("volume-about").textContent = lines.join("\n");
    element("volume-warnings").replaceChildren(...[unlike, ...warnings].filter(Boolean).map((text) => make("p", { className: "warning" }, text)));
    element("pair-tools").hidden = grids.length < 2;
    element("verdict").textContent = "";
    this.#controls.forEach((fields, axis) => fields.forEach((field) =>
      Object.assign(field, { min: numbered(grids[0], axis, 0), max: numbered(grids[0], axis, shape[axis] - 1), step: grids[0].step[axis] })));
    element("time-field").hidden = facts.times.length < 2;
    input("time-slider").max = String(facts.times.length - 1);
    this.#place = kept.get(`place ${facts.serial}`) ?? shape.map((n) => Math.floor(n / 2));
    this.#setStep(Math.min(this.#step, facts.times.length - 1));
  }

  /** @param {number} step */
  #setStep(step) {
    [this.#step, this.#asked, input("time-slider").valueAsNumber] = [step, [], step];
    element("time").textContent = [String(step), this.facts?.times[step]].filter(Boolean).join(", at ");
    this.#moveTo(this.#place);
  }

  /** @param {boolean} open */
  open(open) {
    [this.#open, this.#asked] = [open, this.#planes.map((plane) => (plane?.step === this.#step ? plane.index : undefined))];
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
    if (this.facts?.grids.length === 2) return [this.#across.selectedIndex];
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
    const { shape, serial, grids } = this.facts;
    kept.set(`place ${serial}`, (this.#place = place.map((at, axis) => clamp(Math.round(at), 0, shape[axis] - 1))));
    this.#controls.forEach((fields, axis) => fields.forEach((field) => (field.valueAsNumber = numbered(grids[0], axis, this.#place[axis]))));
    this.#load();
  }

  #load() {
    const { facts } = this;
    if (!this.#open || !facts) return;
    for (const axis of this.#axes().filter((axis) => this.#asked[axis] !== this.#place[axis])) {
      const [index, step] = [(this.#asked[axis] = this.#place[axis]), this.#step];
      this.#loaders[axis].run(async (signal) => {
        try {
          /** @type {{facts: Tally, pictures: import("./server.js").Picture[]}} */
          const { facts: tally, pictures } = await ask("plane", { axis, index, step }, signal);
          if (this.facts !== facts) return;
          this.#planes[axis] = { index, step, tally, pictures };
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
    markOld(axes.every((axis) => this.#planes[axis]?.index === this.#place[axis] && this.#planes[axis].step === this.#step) ? "" : "Reading the planes");
    if (this.facts.grids.length < 2) return show(axes.map((axis) => this.#scene(axis, 0, "")), { apart: true });
    const [a, b] = ["A, ", "B, "].map((name, i) => this.#scene(axes[0], i, name));
    const plane = this.#planes[axes[0]];
    if (!a || !b || !plane?.tally) return show([a && { ...a, scale: "A" }, b && { ...b, scale: "B" }]);
    const { grids } = this.facts;
    const at = plane.tally.at.map((index, i) => numbered(grids[0], within[axes[0]][i], index));
    const difference = differenceScene(a, { ...plane.tally, at, picture: { ...a.picture, samples: plane.pictures[2].samples } }, "A less B");
    show([a, b, difference], { other: b.picture });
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
    const grid = this.facts.grids[volume];
    /** @type {(of: (along: number) => number) => [number, number]} */
    const both = (of) => [of(within[axis][0]), of(within[axis][1])];
    const [{ step: [thinned] }, metric] = [plane.pictures[volume], within[axis].every((along) => grid.voxel[along] > 0)];
    return {
      picture: { ...plane.pictures[volume], first: both((along) => grid.first[along]), step: both((along) => thinned * grid.step[along]) },
      unit: grid.unit, axes: [names[within[axis][0]], names[within[axis][1]]],
      pixel: both((along) => (metric ? grid.voxel : grid.aspect)[along] / grid.step[along]), metric,
      title: `${name}${names[axis]} ${numbered(grid, axis, plane.index)}${thinned > 1 ? `, 1 sample in ${thinned} each way` : ""}`,
      marks: both((along) => numbered(grid, along, this.#place[along])),
      pick: (place) => this.#moveTo(this.#place.map((at, i) => (i === axis ? at : indexOf(grid, i, place[within[axis].indexOf(i)])))),
    };
  }
}

/** @type {(grid: Grid, axis: number, index: number) => number} */
const numbered = ({ first, step }, axis, index) => first[axis] + index * step[axis];
/** @type {(grid: Grid, axis: number, number: number) => number} */
const indexOf = ({ first, step }, axis, number) => (number - first[axis]) / step[axis];

/** @param {Grid} grid */
function sidesText({ voxel }) {
  if (!(voxel[2] > 0)) return "";
  return ` of ${voxel.every((side) => side === voxel[2]) ? lengthText(voxel[2]) : voxel.map((side) => (side > 0 ? lengthText(side) : "?")).join(" × ")}`;
}
