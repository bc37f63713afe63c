// The command, its config file, and the run of the whole volume.

import { button, element, find, input, kept, make, press } from "./dom.js";
import { ask, Refusal } from "./server.js";

/** @typedef {{state: "running" | "done" | "failed" | "cancelled", text: string, warnings: string[] | null}} Run */

/** Tells with the event "start" that it has begun a run. */
export class Footer extends EventTarget {
  #whole = false;
  #running = false;
  #trial;
  /** @type {import("./volume.js").VolumeFacts["made"] | undefined} while a volume is on show, how it was made */
  #volume;

  /**
   * @param {import("./trial.js").Trial} trial
   * @param {string} output
   */
  constructor(trial, output) {
    super();
    this.#trial = trial;
    trial.addEventListener("change", () => this.#update());
    trial.form.addEventListener("change", () => this.#withdraw());
    input("output-path").value = output;
    for (const field of [input("output-path"), input("config-path")]) {
      field.value = kept.get(field.id) ?? field.value;
      field.oninput = () => {
        kept.set(field.id, field.value);
        this.#withdraw();
        this.#update();
      };
    }
    for (const id of ["for-slice", "for-volume"]) {
      button(id).onclick = () => {
        this.#whole = id === "for-volume";
        this.#update();
      };
    }
    button("copy").onclick = () => {
      getSelection()?.selectAllChildren(element("command"));
      void navigator.clipboard.writeText(element("command").textContent ?? "");
    };
    button("save").onclick = () => this.#write("config", input("config-path").value);
    button("run").onclick = () => this.#write("run", input("output-path").value);
    button("cancel").onclick = () => ask("cancel").catch(() => undefined); // a stopped server is shown as that
    this.#update();
  }

  /**
   * Stands under a volume, or with nothing under the slice.
   * @param {import("./volume.js").VolumeFacts | undefined} volume
   */
  standUnder(volume) {
    if (JSON.stringify(volume?.made) === JSON.stringify(this.#volume)) return;
    this.#volume = volume?.made;
    this.#withdraw();
    this.#update();
  }

  /**
   * Shows how a run is going, or how it has ended.
   * @param {Run} run
   * @param {{task: string, done: number, total: number}} activity
   */
  showRun({ state, text, warnings }, { task, done, total }) {
    this.#running = state === "running";
    const progress = find("progress", HTMLProgressElement);
    if (total > 0) Object.assign(progress, { max: total, value: done });
    else progress.removeAttribute("value");
    const lines = this.#running ? [`${text}: ${total > 0 ? `${task}, ${done} of ${total}` : "starting"}`] : [text];
    this.#say([...lines, ...(warnings ?? []).map((warning) => `warning: ${warning}`)].join("\n"), state === "failed");
    this.#update();
  }

  /** Takes back a question that no longer holds. */
  #withdraw() {
    if (element("choices").hasChildNodes()) this.#say("");
  }

  #update() {
    const { facts } = this.#trial;
    const path = input("output-path").value;
    const output = /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
    const ofSlice = !facts ? "" : this.#whole ? `${facts.commands[1]} --output=${output}` : facts.commands[0];
    const underVolume = this.#volume !== undefined;
    const current = underVolume ? this.#volume !== null : this.#trial.current;
    const command = underVolume ? (this.#volume?.command ?? "# The page did not make this volume.") : ofSlice;
    element("command").textContent = command;
    element("command").classList.toggle("old", !current);
    press("for-slice", !this.#whole && !underVolume);
    press("for-volume", this.#whole || underVolume);
    button("for-slice").disabled = underVolume;
    for (const id of ["copy", "save", "run"]) button(id).disabled = !current || this.#running;
    button("run").hidden = this.#running;
    button("cancel").hidden = element("progress").hidden = !this.#running;
  }

  /**
   * @param {string} text
   * @param {HTMLElement[]} choices
   */
  #say(text, bad = false, choices = []) {
    element("outcome").hidden = !text;
    Object.assign(element("outcome-text"), { textContent: text, className: bad ? "bad" : "" });
    element("choices").replaceChildren(...choices);
    choices.at(-1)?.focus();
  }

  /**
   * @param {"config" | "run"} route
   * @param {string} path
   */
  async #write(route, path, existing = "", question = "") {
    const shown = this.#volume ? { settings: this.#volume.settings, whole: true } : { ...this.#trial.request(), whole: this.#whole };
    try {
      /** @type {{facts: string | null}} */
      const { facts } = await ask(route, { ...shown, path, existing, question });
      this.#say(facts ?? "");
      if (route === "run") this.dispatchEvent(new Event("start"));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const choices = error.choices.map((choice) =>
        make("button", { onclick: () => this.#write(route, path, choice, error.message) }, choice === "resume" ? "Continue" : "Replace"));
      if (choices.length > 0) choices.push(make("button", { onclick: () => this.#say("") }, "Keep"));
      this.#say(error.message, choices.length === 0, choices);
    }
  }
}
