// One picture that can be zoomed, panned and pointed at, with the mouse or the keyboard.

import { clamp, colors, digits, make, onNextFrame, surface } from "./dom.js";
import { greyImage, lengthText } from "./pictures.js";

/** @typedef {import("./server.js").Picture} Picture */

/**
 * What a pane shows. Places are in the coordinates that the user knows.
 * @typedef {object} Scene
 * @property {Picture} picture
 * @property {string} title
 * @property {[string, string]} axes the names of the coordinates
 * @property {import("./pictures.js").Range} [range] of its grey scale, where that is not the range of its values
 * @property {string} [scale] names a grey scale that it does not share with the others
 * @property {number[]} [ring] a place to draw the eye to
 * @property {string} [unit] of the values
 * @property {[number, number]} [pixel] the sides of a unit of each coordinate, in cm if metric; without it the picture fills the pane
 * @property {boolean} [metric]
 * @property {{picture: Picture, share: number}} [left] what takes the left of a split pane
 * @property {number[][]} [axis] the ends of the rotation axis
 * @property {(number | undefined)[]} [marks] the coordinates at which lines cross the picture
 * @property {(place: number[]) => void} [pick] is told of a click
 */

/** The zoom, and the share of the picture's width and height that lies in the pane's middle. */
export const wholeView = () => ({ zoom: 1, middle: [0.5, 0.5] });

/** Tells with the event "view" that it has moved, with "line" that its line has, and with "point" that its cursor has. */
export class Pane extends EventTarget {
  canvas = make("canvas", { tabIndex: 0, role: "img" });
  caption = make("figcaption");
  figure = make("figure", {}, this.canvas, this.caption);
  /** @type {Scene | undefined} */
  scene;
  view = wholeView();
  /** @type {import("./pictures.js").Range} */
  range = [0, 1];
  /** @type {number[] | undefined} shares of the picture, as the line's ends are */
  cursor;
  /** @type {number[][] | undefined} */
  line;
  drawsLines = false;
  #byKeys = false;
  #lineIsOpen = false;
  redraw = onNextFrame(() => this.#draw());

  constructor() {
    super();
    new ResizeObserver(this.redraw).observe(this.canvas);
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 400), this.#shares(event));
    });
    this.canvas.addEventListener("pointerdown", (event) => this.#drag(event));
    this.canvas.addEventListener("pointermove", (event) => this.#point(this.#shares(event), false));
    this.canvas.addEventListener("pointerleave", () => this.#point(undefined, false));
    this.canvas.addEventListener("dblclick", () => this.fit());
    this.canvas.addEventListener("keydown", (event) => this.#key(event));
  }

  /** @param {Scene | undefined} scene */
  show(scene) {
    [this.scene, this.range] = [scene, scene?.range ?? this.range];
    this.canvas.ariaLabel = this.caption.textContent = scene?.title ?? "";
    this.redraw();
  }

  fit() {
    Object.assign(this.view, wholeView());
    this.#tell("view");
  }

  /**
   * Returns the sample of a picture at some shares of it.
   * @param {Picture} picture
   * @param {number[]} shares
   */
  static sample({ width, height }, shares) {
    return [width, height].map((n, axis) => clamp(Math.floor(shares[axis] * n), 0, n - 1));
  }

  /** Returns the place and the value under the cursor, in words. */
  reading() {
    if (!this.scene || !this.cursor || this.cursor.some((share) => share < 0 || share > 1)) return "";
    const { left, axes, unit } = this.scene;
    const [x, , width] = this.#box();
    const { picture } = left && x + this.cursor[0] * width < left.share * this.canvas.clientWidth ? left : this.scene;
    const at = Pane.sample(picture, this.cursor);
    const place = at.map((i, axis) => `${axes[axis]} ${digits(picture.first[axis] + i * picture.step[axis], 6)}`);
    const value = picture.samples[at[1] * picture.width + at[0]];
    const text = picture.partial && Number.isNaN(value) ? "outside the pinned slice" : `${digits(value, 6)} ${unit ?? ""}`;
    return `${place.join(", ")}: ${text}`.trim();
  }

  /** @param {string} what */
  #tell(what) {
    this.redraw();
    this.dispatchEvent(new Event(what));
  }

  /** Returns the picture's left, top, width and height in the pane. */
  #box() {
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    let size = room;
    if (this.scene?.pixel) {
      const { picture, pixel } = this.scene;
      const sides = [picture.width, picture.height].map((n, axis) => n * picture.step[axis] * pixel[axis]);
      size = sides.map((side) => side * Math.min(room[0] / sides[0], room[1] / sides[1]));
    }
    size = size.map((side) => side * this.view.zoom);
    return [...size.map((side, axis) => room[axis] / 2 - this.view.middle[axis] * side), ...size];
  }

  /** @param {MouseEvent} event */
  #shares(event) {
    const [x, y, width, height] = this.#box();
    const corner = this.canvas.getBoundingClientRect();
    return [(event.clientX - corner.x - x) / width, (event.clientY - corner.y - y) / height];
  }

  /**
   * @param {number} factor
   * @param {number[]} about the shares that stay in their place
   */
  #zoom(factor, about) {
    const { view } = this;
    const zoom = clamp(view.zoom * factor, 1, 512);
    view.middle = view.middle.map((share, axis) => (zoom === 1 ? 0.5 : clamp(about[axis] + ((share - about[axis]) * view.zoom) / zoom, 0, 1)));
    view.zoom = zoom;
    this.#tell("view");
  }

  /**
   * @param {number[] | undefined} shares
   * @param {boolean} byKeys
   */
  #point(shares, byKeys) {
    if (byKeys || this.#byKeys) this.redraw();
    [this.cursor, this.#byKeys] = [shares, byKeys];
    this.dispatchEvent(new Event("point"));
  }

  #pick() {
    if (!this.scene || !this.cursor) return;
    const { picture, pick } = this.scene;
    pick?.(Pane.sample(picture, this.cursor).map((i, axis) => picture.first[axis] + i * picture.step[axis]));
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    if (down.button !== 0) return;
    const start = this.#shares(down);
    const done = new AbortController();
    let moved = false;
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.addEventListener("pointermove", (event) => {
      const now = this.#shares(event);
      if (!(moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3)) return;
      if (down.shiftKey || this.drawsLines) {
        this.line = [start, now];
        this.#tell("line");
      } else {
        this.view.middle = this.view.middle.map((share, axis) => clamp(share + start[axis] - now[axis], 0, 1));
        this.#tell("view");
      }
    }, done);
    this.canvas.addEventListener("lostpointercapture", () => {
      done.abort();
      this.cursor ??= start;
      if (!moved) this.#pick();
    }, done);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (!this.scene || event.ctrlKey || event.metaKey || event.altKey) return;
    const cursor = this.cursor ?? this.view.middle;
    /** @type {Record<string, number[] | undefined>} */
    const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    const arrow = arrows[event.key];
    if (arrow) this.#move(this.scene.picture, cursor, arrow, event.shiftKey);
    else if (event.key === "+" || event.key === "=") this.#zoom(1.5, cursor);
    else if (event.key === "-") this.#zoom(1 / 1.5, cursor);
    else if (event.key === "Enter") this.#pick();
    else if (event.key.toLowerCase() === "l") {
      this.#lineIsOpen = !this.#lineIsOpen;
      if (this.#lineIsOpen) this.line = [cursor, cursor];
      this.#tell("line");
    } else return;
    event.preventDefault();
  }

  /**
   * Moves the cursor by a sample, or by a twentieth of the pane, and the view after it.
   * @param {Picture} picture
   * @param {number[]} from
   * @param {number[]} arrow
   * @param {boolean} far
   */
  #move(picture, from, arrow, far) {
    const { view } = this;
    const at = Pane.sample(picture, from);
    const cursor = [picture.width, picture.height].map((n, axis) => {
      const step = far ? Math.ceil(n / view.zoom / 20) : 1;
      return (clamp(at[axis] + arrow[axis] * step, 0, n - 1) + 0.5) / n;
    });
    const reach = 0.5 / view.zoom;
    view.middle = view.middle.map((share, axis) => clamp(share, cursor[axis] - reach, cursor[axis] + reach));
    this.#point(cursor, true);
    this.#tell("view");
    if (this.#lineIsOpen && this.line) {
      this.line = [this.line[0], cursor];
      this.#tell("line");
    }
  }

  #draw() {
    const [pen, room, depth] = surface(this.canvas);
    if (!this.scene || room === 0) return;
    const { picture, left, axis, marks, ring } = this.scene;
    const [x, y, width, height] = this.#box();
    /** @param {Picture} shown */
    const paint = (shown) => {
      // Only what is in sight is made grey, in blocks of about a pixel of the screen. A peak gets two, so that none is lost.
      const [across, down] = [[shown.width, x, width, room], [shown.height, y, height, depth]].map(([n, start, length, sight]) => {
        const each = length / n;
        const size = shown.peaks ? Math.ceil(2 / each / devicePixelRatio) : Math.max(1, Math.floor(1 / each / devicePixelRatio));
        const first = clamp(Math.floor(-start / each / size) * size, 0, n - 1);
        const count = Math.max(1, Math.ceil((Math.min(n, (sight - start) / each) - first) / size));
        return { first, count, size, start: start + first * each, length: count * size * each };
      });
      pen.imageSmoothingEnabled = !shown.peaks && width * devicePixelRatio < 2 * shown.width; // beyond that, samples show as squares
      pen.drawImage(greyImage(shown, this.range, [across, down]), across.start, down.start, across.length, down.length);
    };
    /** @type {(color: string, dashes: number[], ends: number[][]) => void} */
    const stroke = (color, dashes, ends) => {
      pen.strokeStyle = color;
      pen.setLineDash(dashes);
      pen.beginPath();
      for (const end of ends) pen.lineTo(end[0], end[1]);
      pen.stroke();
    };
    const spot = (/** @type {number[]} */ shares) => [x + shares[0] * width, y + shares[1] * height];
    const sizes = [picture.width, picture.height];
    const placed = (/** @type {number[]} */ place) => spot(place.map((at, i) => ((at - picture.first[i]) / picture.step[i] + 0.5) / sizes[i]));
    paint(picture);
    if (left) {
      const edge = left.share * room;
      pen.save();
      pen.rect(0, 0, edge, depth);
      pen.clip();
      paint(left.picture);
      pen.restore();
      stroke(colors.mark, [], [[edge, 0], [edge, depth]]);
    }
    const [across, down] = placed([marks?.[0] ?? NaN, marks?.[1] ?? NaN]);
    stroke(colors.accent + "a0", [], [[across, y], [across, y + height]]);
    stroke(colors.accent + "a0", [], [[x, down], [x + width, down]]);
    if (ring) {
      const [u, v] = placed(ring);
      stroke(colors.mark, [], Array.from({ length: 25 }, (_, i) => [u + 12 * Math.cos((i * Math.PI) / 12), v + 12 * Math.sin((i * Math.PI) / 12)]));
    }
    if (axis) stroke(colors.mark, [6, 4], axis.map(placed));
    if (this.line) stroke(colors.mark, [], this.line.map(spot));
    if (this.cursor && this.#byKeys) {
      const [u, v] = spot(this.cursor);
      stroke(colors.mark, [6, 6], [[u - 9, v], [u + 9, v]]);
      stroke(colors.mark, [6, 6], [[u, v - 9], [u, v + 9]]);
    }
    if (this.scene.pixel) drawScaleBar(pen, this.scene, width, room, depth);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 * @param {number} width of the picture as it is drawn
 * @param {number} room
 * @param {number} depth
 */
function drawScaleBar(pen, { picture, pixel = [1, 1], metric }, width, room, depth) {
  const perLength = width / (picture.width * picture.step[0] * pixel[0]);
  const most = Math.min(160, room / 4) / perLength;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = power * ([5, 2].find((n) => n * power <= most) ?? 1);
  const label = metric ? lengthText(length) : `${digits(length)} px`;
  pen.fillStyle = "#000b";
  pen.fillRect(6, depth - 32, Math.max(length * perLength, pen.measureText(label).width) + 12, 26);
  pen.fillStyle = colors.ink;
  pen.fillRect(12, depth - 14, length * perLength, 3);
  pen.fillText(label, 12, depth - 19);
}
