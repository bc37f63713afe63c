// Arithmetic on pictures, and their grey images.

/** @typedef {import("./server.js").Picture} Picture */
/** @typedef {[number, number]} Range */

/** @type {WeakMap<Picture, Float32Array>} */
const probes = new WeakMap();

/**
 * Returns some of a picture's samples in order, without those that are not finite, or 0 as a mask's are.
 * @param {Picture} picture
 */
export function probe(picture) {
  let sorted = probes.get(picture);
  if (!sorted) {
    const most = 30000;
    const { samples } = picture;
    const count = Math.min(most, samples.length);
    // The golden ratio keeps the probes from falling on a few columns.
    const jitter = (/** @type {number} */ i) => (count < most ? 0 : (i * 0.618034) % 1);
    sorted = new Float32Array(count);
    let n = 0;
    for (let i = 0; i < count; i++) {
      const value = samples[Math.floor(((i + jitter(i)) * samples.length) / count)];
      if (value !== 0 && Number.isFinite(value)) sorted[n++] = value;
    }
    probes.set(picture, (sorted = sorted.subarray(0, n).sort()));
  }
  return sorted;
}

/**
 * Returns the range of some pictures' values, but for a share at each end. It is never empty.
 * @param {Picture[]} pictures
 * @param {number} share
 * @returns {Range}
 */
export function rangeOf(pictures, share) {
  let [low, high] = [Infinity, -Infinity];
  for (const sorted of pictures.map(probe).filter((values) => values.length > 0)) {
    const skipped = Math.floor(share * sorted.length);
    [low, high] = [Math.min(low, sorted[skipped]), Math.max(high, sorted[sorted.length - 1 - skipped])];
  }
  if (low < high) return [low, high];
  return low === high ? [Math.min(low, 0), Math.max(high, 0)] : [0, 1];
}

/**
 * @typedef {object} Difference
 * @property {Picture} picture
 * @property {number} samples that were compared
 * @property {number} differing in their bits
 * @property {number} largest
 * @property {number[]} at the place of that
 */

/**
 * Returns a - b, which lie on one grid.
 * @param {Picture} a
 * @param {Picture} b
 * @returns {Difference}
 */
export function subtract(a, b) {
  const [bitsA, bitsB] = [a, b].map(({ samples }) => new Uint32Array(samples.buffer, samples.byteOffset, samples.length));
  const samples = new Float32Array(a.samples.length);
  let [outside, differing, largest, index] = [0, 0, 0, 0];
  for (let i = 0; i < samples.length; i++) {
    if (bitsA[i] === bitsB[i]) continue;
    samples[i] = a.samples[i] - b.samples[i];
    if (b.partial && Number.isNaN(b.samples[i])) outside++;
    else if (differing++ === 0) index = i;
    if (Math.abs(samples[i]) > largest) [largest, index] = [Math.abs(samples[i]), i];
  }
  const at = [index % a.width, Math.floor(index / a.width)].map((i, axis) => a.first[axis] + i * a.step[axis]);
  return { picture: { ...a, samples, partial: b.partial }, samples: samples.length - outside, differing, largest, at };
}

/**
 * Returns a picture on another's grid, with its values times a factor. Each sample is the mean of what it covers.
 * @param {Picture} picture
 * @param {Picture} onto
 * @param {number[]} start where the other begins, across and down, in the picture's samples
 * @param {number} size of the other's samples, in those
 * @param {number} factor
 * @returns {Picture}
 */
export function resample(picture, onto, start, size, factor) {
  const [columns, rows] = [[onto.width, picture.width], [onto.height, picture.height]].map(([count, n], axis) =>
    Array.from({ length: count }, (_, i) => {
      const [from, to] = [start[axis] + i * size, start[axis] + (i + 1) * size];
      const covered = from < 0 || to > n ? [] : Array.from({ length: Math.ceil(to) - Math.floor(from) }, (_, k) => Math.floor(from) + k);
      return covered.map((index) => ({ index, share: (Math.min(to, index + 1) - Math.max(from, index)) / size }));
    }));
  const samples = new Float32Array(onto.samples.length).fill(NaN);
  rows.forEach((down, y) => columns.forEach((across, x) => {
    let sum = -0; // which keeps the bits of a lone sample
    for (const row of down) for (const { index, share } of across) sum += picture.samples[row.index * picture.width + index] * share * row.share;
    if (down.length > 0 && across.length > 0) samples[y * onto.width + x] = sum * factor;
  }));
  return { ...onto, samples, partial: true };
}

/** @type {(a: number, b: number) => number} the one that is further from 0, or is not a number */
const further = (a, b) => (Math.abs(a) >= Math.abs(b) || Number.isNaN(a) ? a : b);

/** @type {WeakMap<Picture, {canvas: HTMLCanvasElement, key: string}>} */
const images = new WeakMap();

/**
 * Returns the means or the peaks of some blocks of a picture, from black to white over a range.
 * What is not a number is red, and what lies outside dark blue.
 * @param {Picture} picture
 * @param {Range} range
 * @param {{first: number, count: number, size: number}[]} blocks across and down: the first's sample, how many, and their side
 */
export function greyImage(picture, [black, white], [across, down]) {
  const image = images.get(picture) ?? { canvas: document.createElement("canvas"), key: "" };
  const key = JSON.stringify([black, white, across, down]);
  images.set(picture, image);
  if (image.key === key) return image.canvas;
  const { width, height, samples, peaks, partial } = picture;
  const [unknown, each] = [partial ? 0xff402010 : 0xff0000ff, peaks ? 1 : across.size * down.size];
  const { first, count, size } = across;
  const data = new ImageData(count, down.count);
  const pixels = new Uint32Array(data.data.buffer);
  const sums = new Float64Array(count * size);
  const used = Math.min(sums.length, width - first);
  const scale = 255 / (white - black);
  for (let y = 0; y < down.count; y++) {
    sums.fill(0);
    // The last blocks repeat the picture's edges.
    for (let i = 0; i < down.size; i++) {
      const start = Math.min(down.first + y * down.size + i, height - 1) * width + first;
      if (peaks) for (let k = 0; k < used; k++) sums[k] = further(sums[k], samples[start + k]);
      else for (let k = 0; k < used; k++) sums[k] += samples[start + k];
    }
    sums.fill(sums[used - 1], used);
    for (let x = 0; x < count; x++) {
      let sum = 0;
      for (let k = 0; k < size; k++) sum = peaks ? further(sum, sums[x * size + k]) : sum + sums[x * size + k];
      const grey = (sum / each - black) * scale + 0.5;
      pixels[y * count + x] = grey >= 255 ? 0xffffffff : grey >= 0 ? 0xff000000 | ((grey | 0) * 0x10101) : grey < 0 ? 0xff000000 : unknown;
    }
  }
  Object.assign(image.canvas, { width: count, height: down.count }).getContext("2d")?.putImageData(data, 0, 0);
  image.key = key;
  return image.canvas;
}

/**
 * Returns the values along a line between two samples, about one sample apart, by linear interpolation.
 * @param {Picture} picture
 * @param {number[]} from
 * @param {number[]} to
 */
export function profileOf({ width, height, samples }, [x0, y0], [x1, y1]) {
  const steps = Math.max(1, Math.round(Math.hypot(x1 - x0, y1 - y0)));
  const at = (/** @type {number} */ x, /** @type {number} */ y) => samples[Math.min(y, height - 1) * width + Math.min(x, width - 1)];
  return Array.from({ length: steps + 1 }, (_, i) => {
    const [x, y] = [x0 + ((x1 - x0) * i) / steps, y0 + ((y1 - y0) * i) / steps];
    const [left, top] = [Math.floor(x), Math.floor(y)];
    const along = (/** @type {number} */ row) => at(left, row) + (x - left) * (at(Math.ceil(x), row) - at(left, row));
    return along(top) + (y - top) * (along(Math.ceil(y)) - along(top));
  });
}

/**
 * Words a length in cm.
 * @param {number} cm
 */
export function lengthText(cm) {
  /** @type {[string, number][]} */
  const units = [["mm", 0.1], ["µm", 1e-4], ["nm", 1e-7], ["Å", 1e-8]];
  const [name, size] = units.find(([, size]) => cm >= 0.9999 * size) ?? units[3];
  return `${Number((cm / size).toPrecision(4))} ${name}`;
}
