// Plane geometry. Metres, y up, angles in radians anticlockwise from +x.

/** @typedef {[number, number]} Point */
/** @typedef {{left: number, bottom: number, right: number, top: number}} Box */

export const TURN = 2 * Math.PI;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @type {(from: number, to: number, share: number) => number} */
export const mix = (from, to, share) => from + (to - from) * share;

/** @type {(from: Point, to: Point, share: number) => Point} */
export const mixPoints = (from, to, share) => [mix(from[0], to[0], share), mix(from[1], to[1], share)];

/**
 * The shorter way round from one angle to another.
 * @type {(from: number, to: number) => number}
 */
export const turnBetween = (from, to) => to - from - TURN * Math.round((to - from) / TURN);

/** @type {(from: Point, to: Point) => number} */
export const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/** @type {(from: Point, to: Point) => number} */
export const bearing = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);

/**
 * The share of a gap that closes in `elapsedS`, whatever the frame rate.
 * @type {(elapsedS: number, timeConstantS: number) => number}
 */
export const easing = (elapsedS, timeConstantS) => 1 - Math.exp(-elapsedS / timeConstantS);

/**
 * The point `ahead` and to the `left` of something at `pos` that faces `rot`.
 * @type {(pos: Point, rot: number, ahead: number, left: number) => Point}
 */
export function offset(pos, rot, ahead, left) {
  const [cos, sin] = [Math.cos(rot), Math.sin(rot)];
  return [pos[0] + ahead * cos - left * sin, pos[1] + ahead * sin + left * cos];
}

/** @type {(pos: Point, rot: number, length: number, width: number) => Point[]} */
export const corners = (pos, rot, length, width) => [
  offset(pos, rot, length / 2, width / 2),
  offset(pos, rot, -length / 2, width / 2),
  offset(pos, rot, -length / 2, -width / 2),
  offset(pos, rot, length / 2, -width / 2),
];

/** @type {(points: Point[], margin: number) => Box} */
export function boxAround(points, margin) {
  const box = { left: Infinity, bottom: Infinity, right: -Infinity, top: -Infinity };
  for (const [x, y] of points) {
    box.left = Math.min(box.left, x - margin);
    box.bottom = Math.min(box.bottom, y - margin);
    box.right = Math.max(box.right, x + margin);
    box.top = Math.max(box.top, y + margin);
  }
  return box;
}

/** @type {(a: Box, b: Box) => boolean} */
export const overlap = (a, b) => a.left < b.right && b.left < a.right && a.bottom < b.top && b.bottom < a.top;

/** @type {(box: Box, point: Point) => boolean} */
export const contains = (box, [x, y]) => x > box.left && x < box.right && y > box.bottom && y < box.top;

/**
 * Numbers from 0 to 1 that are the same on every screen, so that all players see the same trees.
 * @type {(seed: number) => () => number}
 */
export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
