// Which surface a car is on, for the dust that it raises.

import { distance, offset } from "../geometry.js";

/** @import { Point } from "../geometry.js" */
/** @import { Outline, Surface, Track } from "../messages.js" */

/** @type {(outline: Outline, point: Point) => boolean} */
function covers(outline, [x, y]) {
  if ("r" in outline) return distance(outline.pos, [x, y]) < outline.r;
  const [along, across] = offset([0, 0], -outline.rot, x - outline.pos[0], y - outline.pos[1]);
  return Math.abs(along) < outline.size[0] / 2 && Math.abs(across) < outline.size[1] / 2;
}

export class Ground {
  /** @type {Map<number, {slice: number, pos: Point}>} Where each car last was. */
  #places = new Map();
  #track;

  /** @param {Track} track */
  constructor(track) {
    this.#track = track;
  }

  /** @type {(car: {id: number, pos: Point, length: number}) => Surface} */
  under({ id, pos, length }) {
    const { road, patches, surfaces, field_surface: field } = this.#track;
    const patch = patches.findLast((outline) => covers(outline, pos));
    if (patch || !road) return surfaces[patch?.surface ?? field ?? 0];

    const count = road.centerline.length;
    const away = (/** @type {number} */ at) => distance(road.centerline[(at + count) % count], pos);
    const last = this.#places.get(id);
    let slice = last?.slice ?? 0;
    if (!last || distance(last.pos, pos) > 3 * length) {
      for (let at = 0; at < count; at++) if (away(at) < away(slice)) slice = at;
    }
    for (const step of [1, -1])
      while (away(slice + step) < away(slice)) slice = (slice + step + count) % count;
    this.#places.set(id, { slice, pos });

    const [left, right] = [road.left[slice], road.right[slice]];
    const [x, y] = [right[0] - left[0], right[1] - left[1]];
    const across = ((pos[0] - left[0]) * x + (pos[1] - left[1]) * y) / (x * x + y * y);
    return surfaces[(across < 0 || across > 1 ? road.verge_surface : road.surface)[slice]];
  }
}
