// The histogram, which sets the grey scale.

import { button, clamp, colors, digits, element, find, input, kept, onNextFrame, press, refuseIn, surface } from "./dom.js";
import { probe, rangeOf } from "./pictures.js";

/** @typedef {import("./pictures.js").Range} Range */
/**
 * A grey scale, which some pictures share. A range that was set holds for as long as its name and unit do.
 * @typedef {object} Scale
 * @property {string} name
 * @property {string} unit
 * @property {import("./server.js").Picture[]} pictures
 * @property {Range} [auto] its range until one is set, if that is not the pictures' own
 */

const keyOf = (/** @type {Scale} */ { name, unit }) => `${name} in ${unit}`;

/** Shows and sets one scale at a time. Tells with the event "change" that a range has. */
export class GreyScale extends EventTarget {
  /** @type {Record<string, Range | undefined>} what the user has set */
  #set = kept.get("grey") ?? {};
  /** @type {Scale} */
  #scale = { name: "", unit: "", pictures: [] };
  #span = [0, 1];
  #canvas = find("histogram", HTMLCanvasElement);
  #ends = [input("black"), input("white")];
  #redraw = onNextFrame(() => this.#draw());

  constructor() {
    super();
    new ResizeObserver(this.#redraw).observe(this.#canvas);
    button("auto-grey").onclick = () => this.#fix(undefined);
    this.#canvas.ondblclick = () => this.#fix(undefined);
    this.#canvas.onpointerdown = (down) => {
      const value = (/** @type {PointerEvent} */ event) =>
        this.#span[0] + clamp(event.offsetX / this.#canvas.clientWidth, 0, 1) * (this.#span[1] - this.#span[0]);
      const end = value(down) < (this.#range[0] + this.#range[1]) / 2 ? 0 : 1;
      this.#canvas.setPointerCapture(down.pointerId);
      this.#canvas.onpointermove = (event) => this.#move(end, value(event));
      this.#canvas.onlostpointercapture = () => (this.#canvas.onpointermove = null);
      this.#move(end, value(down));
    };
    this.#ends.forEach((field, end) => {
      field.onchange = () => this.#read(field);
      field.onkeydown = (event) => {
        const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!sign) return;
        event.preventDefault();
        this.#move(end, this.#range[end] + (sign * (this.#range[1] - this.#range[0])) / 50);
      };
    });
  }

  /**
   * @param {Scale} scale
   * @returns {Range}
   */
  rangeOf(scale) {
    return this.#set[keyOf(scale)] ?? scale.auto ?? rangeOf(scale.pictures, 0.002);
  }

  /**
   * Takes the scale that its fields are for.
   * @param {Scale} scale
   */
  follow(scale) {
    if (keyOf(scale) !== keyOf(this.#scale) && scale.pictures.length > 0) this.#forget();
    this.#scale = scale;
    element("grey-title").textContent = scale.name || "Grey scale";
    const [low, high] = scale.auto ?? rangeOf(scale.pictures, 0.0002);
    this.#span = [low - (high - low) / 12, high + (high - low) / 12];
    this.#update();
  }

  get #range() {
    return this.rangeOf(this.#scale);
  }

  /**
   * Takes what was typed. What is refused stays in its field, since the other end may still be to come.
   * @param {HTMLInputElement} last
   */
  #read(last) {
    const range = this.#ends.map((field, end) =>
      (field !== last && !field.ariaInvalid ? this.#range[end] : field.value.trim() ? Number(field.value.replace(",", ".")) : NaN));
    if (range.every(Number.isFinite) && range[0] < range[1]) return this.#fix([range[0], range[1]]);
    this.#ends.forEach((field, end) => {
      const crossed = range[0] >= range[1] && (field === last || field.ariaInvalid);
      if (!Number.isFinite(range[end])) refuseIn(`about-${field.id}`, `${field.id} "${field.value}": give a number, such as 0.02`, field);
      else if (crossed) refuseIn(`about-${field.id}`, `${field.id} must lie ${["below white", "above black"][end]}, which is ${digits(range[1 - end])}`, field);
      else if (field === last) refuseIn(`about-${field.id}`, `${field.id} waits for ${this.#ends[1 - end].id}`, field);
    });
  }

  #forget() {
    for (const field of this.#ends) refuseIn(`about-${field.id}`, "", field);
  }

  /**
   * @param {number} end
   * @param {number} value
   */
  #move(end, value) {
    /** @type {Range} */
    const range = end === 0 ? [value, this.#range[1]] : [this.#range[0], value];
    if (range[0] < range[1]) this.#fix(range);
  }

  /** @param {Range | undefined} range */
  #fix(range) {
    kept.set("grey", (this.#set = { ...this.#set, [keyOf(this.#scale)]: range }));
    this.#forget();
    this.#update();
  }

  #update() {
    press("auto-grey", !this.#set[keyOf(this.#scale)]);
    this.#ends.forEach((field, end) => {
      if (!field.ariaInvalid) field.value = this.#scale.pictures.length > 0 ? digits(this.#range[end]) : "";
    });
    this.#redraw();
    this.dispatchEvent(new Event("change"));
  }

  #draw() {
    const [pen, width, depth] = surface(this.#canvas);
    if (this.#scale.pictures.length === 0) return;
    const [low, high] = this.#span;
    const across = (/** @type {number} */ value) => ((value - low) / (high - low)) * width;
    const [bar, height] = [2, depth - 15];
    const counts = new Uint32Array(Math.ceil(width / bar));
    for (const picture of this.#scale.pictures) for (const value of probe(picture)) counts[Math.floor(across(value) / bar)]++;
    const top = Math.log1p(Math.max(1, ...counts));
    pen.fillStyle = colors.bars;
    counts.forEach((count, i) => pen.fillRect(i * bar, height, bar, (-Math.log1p(count) / top) * (height - 4)));
    const [black, white] = this.#range.map(across);
    pen.strokeStyle = pen.fillStyle = colors.accent;
    pen.fillRect(black - 1, 0, 2, height);
    pen.fillRect(white - 1, 0, 2, height);
    pen.moveTo(black, height);
    pen.lineTo(white, 0);
    pen.stroke();
    pen.fillStyle = colors.faint;
    for (const [align, x, text] of /** @type {const} */ ([
      ["left", 3, digits(low, 3)], ["center", width / 2, this.#scale.unit], ["right", width - 3, digits(high, 3)],
    ])) {
      pen.textAlign = align;
      pen.fillText(text, x, depth - 3);
    }
  }
}
