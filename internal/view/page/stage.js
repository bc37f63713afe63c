// The large pictures, with their grey scale and their profile.

import { button, digits, element, onNextFrame, press } from "./dom.js";
import { GreyScale } from "./grey.js";
import { Pane, wholeView } from "./pane.js";
import { subtract } from "./pictures.js";
import { drawProfile } from "./profile.js";

/** @typedef {import("./pane.js").Scene} Scene */

const root = element("stage");
const grey = new GreyScale();
export const panes = [new Pane(), new Pane(), new Pane()];
let profiled = panes[0];
/** @type {import("./server.js").Picture | undefined} */
let behind;
let linked = true;
/** @type {Pane | undefined} */
let pointed;

const redrawProfile = onNextFrame(() => drawProfile(profiled.scene ? profiled : panes[0], profiled === panes[0] ? behind : undefined));
const read = () => (element("readout").textContent = pointed?.reading() ?? "");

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
  for (const pane of panes) {
    pane.range = grey.range;
    pane.redraw();
  }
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
 * @param {import("./server.js").Picture[]} [how.measured] set the grey scale, in place of those shown
 * @param {import("./server.js").Picture} [how.other] has its profile drawn too
 */
export function show(scenes, { apart = false, measured = undefined, other = undefined } = {}) {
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
  grey.follow(measured ?? scenes.flatMap((scene) => (scene && !scene.range ? [scene.picture] : [])), scenes[0]?.unit ?? "");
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
 * Returns the scene of one picture less another, or nothing if their grids differ.
 * @param {Scene} a
 * @param {Scene} b
 * @param {string} name
 * @returns {Scene | undefined}
 */
export function differenceOf(a, b, name) {
  const d = subtract(a.picture, b.picture);
  if (!d) return undefined;
  const count = `${d.differing.toLocaleString("en")} of ${d.picture.samples.length.toLocaleString("en")} samples differ`;
  const size = d.differing > 0 ? `, by up to ${digits(d.largest, 3)}; black to white is ±${digits(d.range[1], 3)}` : "";
  return { ...a, picture: d.picture, range: d.range, title: `${name}: ${count}${size}` };
}
