// The large pictures, with their grey scale and their profile.

import { button, digits, element, onNextFrame, press } from "./dom.js";
import { GreyScale } from "./grey.js";
import { Pane, wholeView } from "./pane.js";
import { probe, rangeOf } from "./pictures.js";
import { drawProfile } from "./profile.js";

/** @typedef {import("./pane.js").Scene} Scene */

const root = element("stage");
const grey = new GreyScale();
export const panes = [new Pane(), new Pane(), new Pane()];
let profiled = panes[0];
/** @type {import("./server.js").Picture | undefined} */
let behind;
let linked = true;
/** @type {(import("./grey.js").Scale | undefined)[]} each pane's */
let scales = [];
/** The pane whose grey scale the fields set. */
let chosen = 0;
/** @type {Pane | undefined} */
let pointed;

const redrawProfile = onNextFrame(() => drawProfile(profiled.scene ? profiled : panes[0], profiled === panes[0] ? behind : undefined));
const read = () => (element("readout").textContent = pointed?.reading() ?? "");

/** @param {number} pane */
function choose(pane) {
  chosen = pane;
  grey.follow(scales[pane] ?? scales[0] ?? { name: "", unit: "", pictures: [] });
}

/**
 * Has the value under a pane's cursor shown.
 * @param {Pane} pane
 */
export function readFrom(pane) {
  pane.addEventListener("point", () => {
    pointed = pane;
    read();
  });
}

for (const pane of panes) {
  pane.figure.hidden = pane !== panes[0];
  root.append(pane.figure);
  readFrom(pane);
  pane.canvas.addEventListener("focus", () => choose(panes.indexOf(pane)));
  pane.addEventListener("view", () => panes.forEach((other) => linked && other.redraw()));
  pane.addEventListener("line", () => {
    for (const other of panes.filter((other) => other !== pane)) {
      other.line = linked ? pane.line : undefined;
      other.redraw();
    }
    profiled = pane;
    redrawProfile();
  });
}
grey.addEventListener("change", () => {
  panes.forEach((pane, i) => {
    const scale = scales[i];
    if (!scale || !pane.scene) return;
    pane.range = grey.rangeOf(scale);
    const [black, white] = pane.range.map((end) => digits(end, 3));
    pane.caption.textContent = pane.scene.title + (scale.name && `; black to white is ${black} to ${white} ${scale.unit}`.trimEnd());
    pane.redraw();
  });
});
new ResizeObserver(() => {
  root.classList.toggle("wide", !root.classList.contains("one") && root.clientWidth > 1.5 * root.clientHeight);
  redrawProfile();
}).observe(root);
button("fit").onclick = () => panes.forEach((pane) => pane.fit());
button("line").onclick = () => {
  const on = !panes[0].drawsLines;
  press("line", on);
  for (const pane of panes) Object.assign(pane, { drawsLines: on, line: undefined }).redraw();
  redrawProfile();
};

/**
 * Shows one scene or three.
 * @param {(Scene | undefined)[]} scenes
 * @param {object} [how]
 * @param {boolean} [how.apart] they are of different planes, so each is zoomed alone
 * @param {import("./server.js").Picture} [how.other] shares the first one's grey scale, and has its profile drawn too
 */
export function show(scenes, { apart = false, other = undefined } = {}) {
  if (linked === apart) panes.forEach((pane) => Object.assign(pane, { view: wholeView(), line: undefined }));
  [linked, behind] = [!apart, other];
  root.classList.toggle("one", scenes.length < 2);
  root.classList.toggle("three", scenes.length > 1);
  root.classList.toggle("wide", scenes.length > 1 && root.clientWidth > 1.5 * root.clientHeight);
  panes.forEach((pane, i) => {
    pane.figure.hidden = i >= Math.max(1, scenes.length);
    if (linked) Object.assign(pane, { view: panes[0].view, line: panes[0].line });
    pane.show(scenes[i]);
  });
  /** @type {Map<string, import("./grey.js").Scale>} */
  const byName = new Map();
  scales = scenes.map((scene) => {
    if (!scene) return undefined;
    const { scale: name = "", unit = "", range: auto, picture } = scene;
    const scale = byName.get(name) ?? { name, unit, auto, pictures: [] };
    byName.set(name, scale);
    scale.pictures.push(picture);
    return scale;
  });
  if (other && !scales[0]?.pictures.includes(other)) scales[0]?.pictures.push(other);
  choose(chosen);
  redrawProfile();
  read();
}

/**
 * Says that what is shown is not what was asked for, and why; or with no reason, that it is.
 * @param {string} [reason]
 */
export function markOld(reason = "", refused = false) {
  Object.assign(element("stale"), { textContent: reason, hidden: !reason, className: refused ? "refused" : "" });
  root.classList.toggle("old", Boolean(reason));
  root.ariaBusy = String(Boolean(reason) && !refused);
}

/**
 * Returns the scene of a difference from another.
 * @param {Scene} scene
 * @param {import("./pictures.js").Difference} difference
 * @param {string} name
 * @returns {Scene}
 */
export function differenceScene(scene, { picture, samples, differing, largest, at }, name) {
  const peaks = { ...picture, peaks: true };
  const reach = (probe(peaks).length > 0 ? Math.max(...rangeOf([peaks], 0.001).map(Math.abs)) : largest) || 1;
  const count = `${differing.toLocaleString("en")} of ${samples.toLocaleString("en")} samples differ`;
  const size = differing > 0 ? `, by up to ${digits(largest, 3)} at ${at.map((n, axis) => `${scene.axes[axis]} ${n}`).join(", ")}` : "";
  return {
    ...scene, picture: peaks, scale: "Difference", range: [-reach, reach], ring: differing > 0 ? at : undefined, title: `${name}: ${count}${size}`,
  };
}
