// Where on the track a car is: on which surface, and how far round.

import { clamp, distance, offset } from "../geometry.js";

/** @import { Point } from "../geometry.js" */
/** @import { Outline, Road, Surface, Track } from "../messages.js" */

/** @type {(outline: Outline, point: Point) => boolean} */
function covers(outline, [x, y]) {
  if ("r" in outline) return distance(outline.pos, [x, y]) < outline.r;
  const [along, across] = offset([0, 0], -outline.rot, x - outline.pos[0], y - outline.pos[1]);
  return Math.abs(along) < outline.size[0] / 2 && Math.abs(across) < outline.size[1] / 2;
}

/**
 * Where `pos` lies along a line: 0 at `from`, and 1 at `to`.
 * @type {(from: Point, to: Point, pos: Point) => number}
 */
function shareAlong(from, to, pos) {
  const [x, y] = [to[0] - from[0], to[1] - from[1]];
  return ((pos[0] - from[0]) * x + (pos[1] - from[1]) * y) / (x * x + y * y || 1);
}

export class Ground {
  /** @type {Map<number, {slice: number, pos: Point}>} Where each car last was. */
  #places = new Map();
  #track;

  /** @param {Track} track */
  constructor(track) {
    this.#track = track;
  }

  /** @type {(car: {id: number, pos: Point}) => Surface} */
  under({ id, pos }) {
    const { road, patches, surfaces, field_surface: field } = this.#track;
    const patch = patches.findLast((outline) => covers(outline, pos));
    if (patch || !road) return surfaces[patch?.surface ?? field ?? 0];
    const slice = this.#sliceOf(road, id, pos);
    const across = shareAlong(road.left[slice], road.right[slice], pos);
    return surfaces[(across < 0 || across > 1 ? road.verge_surface : road.surface)[slice]];
  }

  /**
   * How much of its lap a car has done, from about 0 to about 1.
   * @type {(car: {id: number, pos: Point, checkpoint: number}) => number}
   */
  shareOfLap({ id, pos, checkpoint }) {
    const { road, checkpoints: gates } = this.#track;
    const behind = (checkpoint + gates.length - 1) % gates.length;
    const leg = clamp(shareAlong(gates[behind].pos, gates[checkpoint % gates.length].pos, pos), 0, 1);
    const byGates = (behind + leg) / gates.length;
    if (!road) return byGates;
    const [line, slice] = [road.centerline, this.#sliceOf(road, id, pos)];
    const share = (slice + shareAlong(line[slice], line[(slice + 1) % line.length], pos)) / line.length;
    // At the start line, the checkpoints say which end of the lap it is.
    return share + Math.round(byGates - share);
  }

  /** @type {(road: Road, id: number, pos: Point) => number} */
  #sliceOf({ centerline, left, right }, id, pos) {
    const count = centerline.length;
    const away = (/** @type {number} */ at) => distance(centerline[(at + count) % count], pos);
    const last = this.#places.get(id);
    let slice = last?.slice ?? 0;
    if (!last || distance(last.pos, pos) > 2 * distance(left[slice], right[slice])) {
      for (let at = 0; at < count; at++) if (away(at) < away(slice)) slice = at;
    }
    for (const step of [1, -1]) {
      while (away(slice + step) < away(slice)) slice = (slice + step + count) % count;
    }
    this.#places.set(id, { slice, pos });
    return slice;
  }
}
