// The values along a line.

import { colors, digits, element, find, surface } from "./dom.js";
import { Pane } from "./pane.js";
import { lengthText, profileOf } from "./pictures.js";

/**
 * Returns the part of a line that lies in a picture, or nothing. Its ends are shares of the picture.
 * @param {number[][]} line
 */
function clip([start, end]) {
  let [from, to] = [0, 1];
  for (const axis of [0, 1]) {
    const crossings = [0, 1].map((edge) => (edge - start[axis]) / (end[axis] - start[axis] || Number.MIN_VALUE));
    [from, to] = [Math.max(from, Math.min(...crossings)), Math.min(to, Math.max(...crossings))];
  }
  return from > to ? undefined : [from, to].map((along) => start.map((share, axis) => share + along * (end[axis] - share)));
}

/**
 * Plots a pane's line, or else its middle row. The values of a second picture, on the same grid, are drawn behind.
 * @param {Pane} pane
 * @param {import("./server.js").Picture} [other]
 */
export function drawProfile({ scene, line }, other) {
  const [pen, width, depth] = surface(find("profile", HTMLCanvasElement));
  if (!scene) return;
  const { picture, pixel = [1, 1], metric, axes } = scene;
  const ends = clip(line ?? [[0, 0.5], [1, 0.5]]);
  if (!ends) {
    element("profile-title").textContent = "Profile: the line misses the picture";
    return;
  }
  const [from, to] = ends.map((end) => Pane.sample(picture, end));
  const curves = (other ? [other, picture] : [picture]).map((of) => profileOf(of, from, to));
  const finite = curves.flat().filter(Number.isFinite).sort((a, b) => a - b);
  const [low, high] = [finite[0] ?? 0, finite.at(-1) ?? 0];
  const length = Math.hypot(...[0, 1].map((axis) => (to[axis] - from[axis]) * picture.step[axis] * pixel[axis]));
  const place = (/** @type {number[]} */ at) => at.map((i, axis) => picture.first[axis] + i * picture.step[axis]);
  element("profile-title").textContent =
    (line ? `Profile from ${place(from).join(", ")} to ${place(to).join(", ")}` : `Profile at ${axes[1]} ${place(from)[1]}`) +
    `: ${metric ? lengthText(length) : digits(length) + " px"}`;

  const labels = [high, low].map((value) => digits(value, 3));
  const left = 8 + Math.max(...labels.map((label) => pen.measureText(label).width));
  const down = (/** @type {number} */ value) => depth - 5 - ((value - low) / (high - low || 1)) * (depth - 10);
  pen.fillStyle = colors.faint;
  pen.textAlign = "right";
  pen.fillText(labels[0], left - 4, 12);
  pen.fillText(labels[1], left - 4, depth - 4);
  pen.fillStyle = colors.bars;
  pen.fillRect(left, down(0), width - left, 1);
  curves.forEach((values, i) => {
    pen.strokeStyle = i === curves.length - 1 ? colors.ink : colors.mark;
    pen.beginPath();
    values.forEach((value, k) => pen.lineTo(left + (k / (values.length - 1)) * (width - left - 3), down(value)));
    pen.stroke();
  });
}
