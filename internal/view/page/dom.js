// Small helpers for the document. Text only ever goes in as text.

export const colors = { ink: "#e4e7eb", faint: "#a0a8b3", accent: "#5cb3ff", mark: "#ffc857", bars: "#6b7480" };

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {string} id */
export const element = (id) => find(id, HTMLElement);
/** @param {string} id */
export const input = (id) => find(id, HTMLInputElement);
/** @param {string} id */
export const button = (id) => find(id, HTMLButtonElement);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} id
 * @param {boolean} on
 */
export function press(id, on) {
  element(id).ariaPressed = String(on);
}

/**
 * Shows why what some fields hold is refused, or with no reason, that it is not.
 * @param {string} id of the place for that
 * @param {string} reason
 * @param {HTMLElement[]} fields
 */
export function refuseIn(id, reason, ...fields) {
  element(id).replaceChildren(...(reason ? [make("p", { className: "refusal", role: "alert" }, reason)] : []));
  for (const field of fields) field.ariaInvalid = reason ? "true" : null;
}

/**
 * Writes a number with at most so many significant digits.
 * @param {number} x
 */
export function digits(x, count = 4) {
  const rounded = Number(x.toPrecision(count));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-4 || size >= 1e7) ? rounded.toExponential() : String(rounded);
}

/**
 * @param {number} x
 * @param {number} low
 * @param {number} high
 */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

/**
 * Clears a canvas, and returns its context in the page's pixels, with its width and height in those.
 * @param {HTMLCanvasElement} canvas
 * @returns {[CanvasRenderingContext2D, number, number]}
 */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return [pen, width, height];
}

/**
 * Returns the function that has another called before the next frame, once however often it is asked.
 * @param {() => void} draw
 */
export function onNextFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}

/** What a reload keeps. Each server has its own. */
export const kept = {
  /** @param {string} key */
  get: (key) => JSON.parse(sessionStorage.getItem(document.baseURI + key) ?? "null"),
  /**
   * @param {string} key
   * @param {unknown} value
   */
  set: (key, value) => sessionStorage.setItem(document.baseURI + key, JSON.stringify(value)),
};
