// Asks the server. answer.go has the form of its answers.

/**
 * @typedef {object} Picture
 * @property {number} width
 * @property {number} height
 * @property {[number, number]} first the place of the first sample, across and down
 * @property {[number, number]} step how far apart the samples are
 * @property {Float32Array} samples
 * @property {boolean} [partial] what is not a number lies outside it
 * @property {boolean} [peaks] it is a difference, of which no sample may be averaged away
 */

/** The server's reason for not doing something. */
export class Refusal extends Error {
  /** @param {{error: string, reasons?: import("./form.js").Remark[], choices?: string[]}} said */
  constructor(said) {
    super(said.error);
    this.reasons = said.reasons ?? [{ text: said.error, setting: "", stops: "" }];
    this.choices = said.choices ?? [];
  }
}

/** Tells with the events "lost" and "back" whether the server answers. */
export const link = new EventTarget();
let lost = false;

/** @param {boolean} now */
function setLost(now) {
  if (now === lost) return;
  lost = now;
  link.dispatchEvent(new Event(now ? "lost" : "back"));
}

/**
 * Reads an answer straight into its place, which takes a large slice half the time that arrayBuffer does.
 * @param {Response} response
 */
async function bodyOf(response) {
  const data = new Uint8Array(Number(response.headers.get("Content-Length")));
  const reader = response.body?.getReader();
  for (let at = 0, part; (part = (await reader?.read())?.value); at += part.length) data.set(part, at);
  return data.buffer;
}

/**
 * @template Facts
 * @param {string} route
 * @param {object} [request]
 * @param {AbortSignal} [signal]
 * @returns {Promise<{facts: Facts, pictures: Picture[]}>}
 */
export async function ask(route, request = {}, signal = undefined) {
  let response, data;
  try {
    response = await fetch(route, { method: "POST", body: JSON.stringify(request), signal });
    data = response.ok ? await bodyOf(response) : await response.arrayBuffer();
  } catch (error) {
    if (signal?.reason?.name === "AbortError") throw error;
  }
  // Another server may have taken the port, and knows nothing of this page's token.
  const ours = data && response && (response.ok || response.headers.get("Content-Type") === "application/json");
  setLost(!ours);
  if (!ours || !data) throw new Refusal({ error: "the server has stopped" });
  const text = new TextDecoder();
  if (!response?.ok) throw new Refusal(JSON.parse(text.decode(data)));
  let at = 4 + new DataView(data).getUint32(0, true);
  const answer = JSON.parse(text.decode(data.slice(4, at)));
  answer.pictures ??= [];
  for (const picture of answer.pictures) {
    picture.samples = new Float32Array(data, at, picture.width * picture.height);
    at += picture.samples.byteLength;
  }
  return answer;
}

/**
 * Keeps one request under way, and after it only the newest. So there is never a queue. A request that is no longer
 * wanted gets a moment to finish, so that a drag shows something, and is then dropped.
 */
export class Newest {
  /** @type {{control: AbortController, start: number} | undefined} */
  #current;
  /** @type {((signal: AbortSignal, wanted: () => boolean) => Promise<void>) | undefined} */
  #next;

  /** @param {(signal: AbortSignal, wanted: () => boolean) => Promise<void>} work */
  run(work) {
    const patience = 200; // ms
    this.#next = work;
    const current = this.#current;
    if (current) setTimeout(() => current.control.abort(), current.start + patience - performance.now());
    else void this.#work();
  }

  drop() {
    this.#next = undefined;
    this.#current?.control.abort();
  }

  async #work() {
    while (this.#next) {
      const work = this.#next;
      const control = new AbortController();
      this.#next = undefined;
      this.#current = { control, start: performance.now() };
      try {
        await work(control.signal, () => !this.#next && !control.signal.aborted);
      } catch (error) {
        if (!control.signal.aborted) reportError(error);
      }
      this.#current = undefined;
    }
  }
}
