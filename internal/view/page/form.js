// The settings, as fields. The server's table says what they are.

import { element, kept, make } from "./dom.js";

/**
 * @typedef {object} Setting as form.go describes it
 * @property {string} name
 * @property {string} group
 * @property {string} of
 * @property {string} help
 * @property {"switch" | "choice" | "text"} kind
 * @property {string[]} words
 * @property {string} preset
 * @property {string} example
 * @property {number} step
 * @property {string} start
 */
/** @typedef {{text: string, setting: string, stops: string}} Remark */
/** @typedef {Record<string, {value: string, how: string} | undefined>} Chosen */

const leadingNumber = /^\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)([^:]*)$/i;

/** One setting's controls. */
class Field {
  chosen = "";
  note = make("small");
  remarks = make("div", { className: "remarks" });

  /**
   * @param {Setting} setting
   * @param {(text: string) => void} change
   */
  constructor(setting, change) {
    const { name, kind, words, help, preset, example } = setting;
    this.setting = setting;
    const options = () => words.map((word) => make("option", {}, word));
    this.control = kind === "choice" ? make("select", {}, ...options()) : make("input", {
      type: kind === "switch" ? "checkbox" : "text", spellcheck: false, autocomplete: "off", placeholder: preset || (example && `e.g. ${example}`),
    });
    const { control } = this;
    Object.assign(control, { id: `set-${name}`, title: help });
    this.remarks.id = `about-${name}`;
    control.setAttribute("aria-describedby", this.remarks.id);
    this.root = make("div", { className: setting.of ? "field part" : "field" }, make("label", { htmlFor: control.id, title: help }, name), control);
    control.onchange = () => change(control instanceof HTMLInputElement && kind === "switch" ? String(control.checked) : control.value.trim());
    if (kind === "text") {
      control.onkeydown = (event) => {
        const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!sign) return;
        event.preventDefault();
        const text = this.stepped(sign * (event.shiftKey ? 10 : event.altKey ? 0.1 : 1));
        if (text !== undefined) change(text);
      };
    }
    if (kind === "text" && words.length > 0) {
      const list = make("select", { className: "words", ariaLabel: `values of ${name}`, tabIndex: -1 }, ...options());
      list.selectedIndex = -1;
      list.onchange = () => {
        change(list.value);
        list.selectedIndex = -1;
      };
      this.root.append(list);
    }
    this.root.append(this.note, this.remarks);
  }

  /** @param {string} text */
  show(text) {
    const { control, setting } = this;
    if (control instanceof HTMLInputElement && setting.kind === "switch") control.checked = text === "true";
    else control.value = text || (setting.kind === "choice" ? setting.preset : "");
    this.root.classList.toggle("set", text !== "" && text !== "false" && text !== setting.preset);
  }

  /**
   * Returns the value some steps on: from its number, or the one that auto chose, or else through its words.
   * @param {number} steps
   */
  stepped(steps) {
    const { words, preset, example, step } = this.setting;
    const text = this.control.value.trim() || preset;
    const number = leadingNumber.exec(text) ?? leadingNumber.exec(this.chosen) ?? (text ? null : leadingNumber.exec(example));
    if (number) return Number((Number(number[1]) + steps * step).toPrecision(12)) + number[2];
    return words.at((words.indexOf(text) - Math.sign(steps)) % words.length);
  }
}

/** Tells with the event "change" that the user has changed a setting. */
export class Form extends EventTarget {
  /** @type {Record<string, string>} against the command line's; an empty text stands for the default */
  changes = kept.get("settings") ?? {};
  /** @type {Map<string, Field>} */
  #fields = new Map();
  #center = make("input", { type: "range", step: "0.1", ariaLabel: "center", tabIndex: -1, id: "center-slider" });
  #dragging = false;

  /** @param {Setting[]} settings */
  constructor(settings) {
    super();
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map([["", make("div")]]);
    for (const setting of settings) {
      const field = new Field(setting, (text) => this.set(setting.name, text));
      const group = groups.get(setting.group) ?? make("details", {}, make("summary", {}, setting.group));
      groups.set(setting.group, group);
      group.append(field.root);
      this.#fields.set(setting.name, field);
    }
    element("fields").append(...groups.values());
    this.#fields.get("center")?.note.before(this.#center);
    this.#center.oninput = () => {
      this.#dragging = true;
      this.set("center", this.#center.value);
    };
    this.#center.onchange = () => (this.#dragging = false);
    this.#fields.forEach((field, name) => field.show(this.#text(name)));
    this.#showParts();
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  set(name, text) {
    this.#fields.get(name)?.show(text);
    if (text === this.#text(name)) return;
    kept.set("settings", (this.changes = { ...this.changes, [name]: text }));
    this.#showParts();
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Shows what the present settings came to.
   * @param {{chosen: Chosen, warnings: Remark[], questions: Remark[], notes: string[], center: number}} facts
   */
  accept({ chosen, warnings, questions, notes, center }) {
    this.#clear(".remarks > *, #general > *");
    for (const [name, field] of this.#fields) {
      const { value = "", how = "" } = chosen[name] ?? {};
      field.chosen = value;
      field.note.textContent = value && (how ? `${value}, ${how}` : value);
    }
    for (const { text, setting } of questions) this.#remark("question", text, setting);
    for (const { text, setting, stops } of warnings) {
      const remark = this.#remark(stops ? "stop" : "warning", stops ? `A run stops here: ${text}\n` : text, setting);
      const onclick = () => this.set("accept", [this.#text("accept"), stops].filter(Boolean).join(","));
      if (stops) remark.append(make("button", { onclick }, `Accept ${stops}`));
    }
    element("notes").replaceChildren(...notes.map((note) => make("li", {}, note)));
    const reach = 16; // columns
    if (!this.#dragging) Object.assign(this.#center, { min: Math.round(center) - reach, max: Math.round(center) + reach, value: center });
  }

  /**
   * Shows each reason beside the setting that is its cause.
   * @param {import("./server.js").Refusal} refusal
   */
  refuse({ reasons }) {
    const before = [...element("settings").querySelectorAll(".refusal")].map((remark) => remark.textContent);
    this.#clear(":is(.remarks, #general) > .refusal");
    for (const { text, setting } of reasons) {
      const remark = this.#remark("refusal", text, setting);
      if (!before.includes(text)) remark.scrollIntoView({ block: "nearest" });
      this.#fields.get(setting)?.control.setAttribute("aria-invalid", "true");
    }
  }

  /**
   * Words the settings that some changes give otherwise than others do.
   * @param {Record<string, string>} changes
   * @param {Record<string, string>} others
   */
  contrast(changes, others) {
    return [...this.#fields.values()].map(({ setting: { name, start, preset } }) => {
      const [text, other] = [changes, others].map((of) => (of[name] ?? start) || preset || "default");
      return text === other ? "" : `, ${name} ${text}`;
    }).join("");
  }

  /** @param {string} name */
  #text(name) {
    return this.changes[name] ?? this.#fields.get(name)?.setting.start ?? "";
  }

  /** Hides the settings of the corrections that are off, unless they have a value, which may be the one that is refused. */
  #showParts() {
    for (const [name, { setting, root }] of this.#fields) {
      root.hidden = setting.of !== "" && ["", "none"].includes(this.#text(setting.of)) && this.#text(name) === "";
    }
  }

  /** @param {string} selector */
  #clear(selector) {
    element("settings").querySelectorAll(selector).forEach((remark) => remark.remove());
    this.#fields.forEach(({ control }) => control.removeAttribute("aria-invalid"));
  }

  /**
   * @param {string} kind
   * @param {string} text
   * @param {string} name
   */
  #remark(kind, text, name) {
    const field = this.#fields.get(name);
    const remark = make("p", { className: kind, role: kind === "refusal" ? "alert" : null }, text);
    (field && !field.root.hidden ? field.remarks : element("general")).append(remark);
    // A group opens for a remark once, so that the user can close it again.
    const group = remark.closest("details");
    if (group && (kind === "refusal" || kind === "stop" || !group.dataset.opened)) Object.assign(group, { open: true }).dataset.opened = "yes";
    return remark;
  }
}
