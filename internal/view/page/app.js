// Starts the page, and keeps it in step with the server.

import { button, element, find, kept, press } from "./dom.js";
import { Footer } from "./footer.js";
import { ask, link, Refusal } from "./server.js";
import { markOld } from "./stage.js";
import { Trial } from "./trial.js";
import { Volume } from "./volume.js";

/** @typedef {"slice" | "backends" | "volume"} Tab */
/**
 * @typedef {object} Status as server.go describes it
 * @property {string} task
 * @property {number} done
 * @property {number} total
 * @property {number} version
 * @property {import("./footer.js").Run | null} run
 * @property {import("./volume.js").VolumeFacts | null} volume
 */

link.addEventListener("lost", () => (element("stopped").hidden = false));
link.addEventListener("back", () => {
  element("stopped").hidden = true;
  open(tab);
});

/** @type {{facts: {title: string, fields: import("./form.js").Setting[] | null, output: string}}} */
const { facts: about } = await ask("about");
document.title = `${about.title} - tomogl view`;
element("title").textContent = about.title;
document.body.classList.toggle("has-scan", about.fields !== null);

const volume = new Volume();
const trial = about.fields && new Trial(about.fields);
const footer = trial && new Footer(trial, about.output);
/** @type {Tab} */
let tab = trial ? (kept.get("tab") ?? "slice") : "volume";
let running = false;
let runBefore = "null";

/** @param {Tab} chosen */
function open(chosen) {
  kept.set("tab", (tab = document.body.dataset.tab = chosen));
  for (const name of ["slice", "backends", "volume"]) press(`tab-${name}`, name === tab);
  trial?.open(tab === "volume" ? undefined : tab);
  volume.open(tab === "volume");
  footer?.standUnder(tab === "volume" ? volume.facts : undefined);
}

function showStatus(busy = "") {
  const count = (tab !== "volume" && trial?.current && trial.facts?.warnings.length) || 0;
  const time = tab !== "volume" && trial?.current ? `${Math.round(trial.took)} ms` : "";
  const text = busy || [count > 0 ? `${count} warning${count > 1 ? "s" : ""}` : "", time].filter(Boolean).join(" · ");
  Object.assign(element("status"), { textContent: text, className: count > 0 ? "warned" : "" });
}

/** @param {Status} status */
function follow(status) {
  const { run, task, done, total } = status;
  const ended = running && run?.state !== "running";
  running = run?.state === "running";
  find("settings", HTMLFieldSetElement).disabled = running;
  for (const name of ["slice", "backends"]) button(`tab-${name}`).disabled = running;
  button("tab-volume").disabled = !status.volume;
  if (run && (running || JSON.stringify(run) !== runBefore)) footer?.showRun(run, status);
  runBefore = JSON.stringify(run);
  volume.take(status.volume ?? undefined);
  if (ended) open(!status.volume && tab === "volume" ? "slice" : status.volume && run?.state === "done" ? "volume" : tab);
  else if (running && tab === "volume") markOld("An earlier volume: the new one is being made");
  if (!running) {
    trial?.followFiles(status.version);
    footer?.standUnder(tab === "volume" ? volume.facts : undefined);
  }
  showStatus(!running && !trial?.current && done < total ? `${task}: ${Math.round((100 * done) / total)}%` : "");
}

async function poll() {
  const patience = 10000; // ms, for a tunnel that has died without a word
  try {
    /** @type {{facts: Status}} */
    const { facts } = await ask("status", {}, AbortSignal.timeout(patience));
    follow(facts);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

for (const name of /** @type {const} */ (["slice", "backends", "volume"])) button(`tab-${name}`).onclick = () => open(name);
trial?.addEventListener("change", () => showStatus());
footer?.addEventListener("start", () => {
  [running, runBefore] = [true, ""];
  void poll();
});
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const planes = { PageUp: -1, PageDown: 1 }[key];
  if (event.ctrlKey || event.metaKey || event.altKey || running || target instanceof HTMLSelectElement) return;
  if (planes) {
    event.preventDefault();
    (tab === "volume" ? volume : trial)?.step(planes * (event.shiftKey ? 10 : 1));
  }
  const id = { 0: "fit", p: "pin", f: "flip", s: "split", d: "subtract" }[key.toLowerCase()];
  const typing = target instanceof HTMLInputElement && !["range", "checkbox"].includes(target.type);
  if (id && !typing && button(id).offsetParent) button(id).click();
});

await poll();
open(tab === "volume" && !volume.facts && trial ? "slice" : tab);
(function again() {
  setTimeout(() => poll().finally(again), running ? 250 : 1000);
})();
