// The histogram, which sets the grey scale.

import { button, clamp, colors, digits, find, input, kept, onNextFrame, press, surface } from "./dom.js";
import { probe, rangeOf } from "./pictures.js";

/** Tells with the event "change" that its range has. */
export class GreyScale extends EventTarget {
  /** @type {import("./pictures.js").Range} */
  range = [0, 1];
  /** @type {{unit: string, range: [number, number]} | null} what the user has set */
  #set = kept.get("grey");
  /** @type {import("./server.js").Picture[]} */
  #pictures = [];
  #unit = "";
  #span = [0, 1];
  #canvas = find("histogram", HTMLCanvasElement);
  #ends = [input("black"), input("white")];
  #redraw = onNextFrame(() => this.#draw());

  constructor() {
    super();
    new ResizeObserver(this.#redraw).observe(this.#canvas);
    button("auto-grey").onclick = () => this.#fix(null);
    this.#canvas.ondblclick = () => this.#fix(null);
    this.#canvas.onpointerdown = (down) => {
      const value = (/** @type {PointerEvent} */ event) =>
        this.#span[0] + clamp(event.offsetX / this.#canvas.clientWidth, 0, 1) * (this.#span[1] - this.#span[0]);
      const end = value(down) < (this.range[0] + this.range[1]) / 2 ? 0 : 1;
      this.#canvas.setPointerCapture(down.pointerId);
      this.#canvas.onpointermove = (event) => this.#move(end, value(event));
      this.#canvas.onlostpointercapture = () => (this.#canvas.onpointermove = null);
      this.#move(end, value(down));
    };
    this.#ends.forEach((field, end) => {
      field.onchange = () => this.#move(end, field.value.trim() ? Number(field.value.replace(",", ".")) : NaN);
      field.onkeydown = (event) => {
        const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!sign) return;
        event.preventDefault();
        this.#move(end, this.range[end] + (sign * (this.range[1] - this.range[0])) / 50);
      };
    });
  }

  /**
   * Takes the pictures that it is for. A range that was set holds as long as their unit does.
   * @param {import("./server.js").Picture[]} pictures
   * @param {string} unit
   */
  follow(pictures, unit) {
    [this.#pictures, this.#unit] = [pictures, unit];
    const [low, high] = rangeOf(pictures, 0.0002);
    this.#span = [low - (high - low) / 12, high + (high - low) / 12];
    this.#update();
  }

  /**
   * @param {number} end
   * @param {number} value
   */
  #move(end, value) {
    /** @type {[number, number]} */
    const range = end === 0 ? [value, this.range[1]] : [this.range[0], value];
    if (range[0] < range[1] && Number.isFinite(value)) this.#fix({ unit: this.#unit, range });
    else this.#update();
  }

  /** @param {{unit: string, range: [number, number]} | null} set */
  #fix(set) {
    kept.set("grey", (this.#set = set));
    this.#update();
  }

  #update() {
    const set = this.#set?.unit === this.#unit ? this.#set : null;
    this.range = set?.range ?? rangeOf(this.#pictures, 0.002);
    press("auto-grey", !set);
    this.#ends.forEach((field, end) => (field.value = this.#pictures.length > 0 ? digits(this.range[end]) : ""));
    this.#redraw();
    this.dispatchEvent(new Event("change"));
  }

  #draw() {
    const [pen, width, depth] = surface(this.#canvas);
    if (this.#pictures.length === 0) return;
    const [low, high] = this.#span;
    const across = (/** @type {number} */ value) => ((value - low) / (high - low)) * width;
    const [bar, height] = [2, depth - 15];
    const counts = new Uint32Array(Math.ceil(width / bar));
    for (const picture of this.#pictures) for (const value of probe(picture)) counts[Math.floor(across(value) / bar)]++;
    const top = Math.log1p(Math.max(1, ...counts));
    pen.fillStyle = colors.bars;
    counts.forEach((count, i) => pen.fillRect(i * bar, height, bar, (-Math.log1p(count) / top) * (height - 4)));
    const [black, white] = this.range.map(across);
    pen.strokeStyle = pen.fillStyle = colors.accent;
    pen.fillRect(black - 1, 0, 2, height);
    pen.fillRect(white - 1, 0, 2, height);
    pen.moveTo(black, height);
    pen.lineTo(white, 0);
    pen.stroke();
    pen.fillStyle = colors.faint;
    for (const [align, x, text] of /** @type {const} */ ([
      ["left", 3, digits(low, 3)], ["center", width / 2, this.#unit], ["right", width - 3, digits(high, 3)],
    ])) {
      pen.textAlign = align;
      pen.fillText(text, x, depth - 3);
    }
  }
}
