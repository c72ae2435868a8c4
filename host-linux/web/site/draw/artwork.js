// A still picture in world coordinates, cut into pieces so that only those in view are drawn.

import { TURN, boxAround, overlap } from "../geometry.js";

/** @import { Box, Point } from "../geometry.js" */

/**
 * @typedef {object} Ink
 * @property {number} depth Inks are laid from the lowest depth up.
 * @property {string | CanvasPattern} colour
 * @property {number} [width] Strokes this wide; without it, fills.
 * @property {number[]} [dash]
 */

/** Points in one piece of a long line. */
const PIECE_POINTS = 32;

/** @type {(path: Path2D, points: Point[]) => Path2D} */
export function trace(path, points) {
  points.forEach(([x, y], index) => (index === 0 ? path.moveTo(x, y) : path.lineTo(x, y)));
  return path;
}

export class Artwork {
  /** @type {Map<Ink, {path: Path2D, box: Box, dashOffset: number}[]>} */
  #pieces = new Map();
  /** @type {Ink[]} */
  #inks = [];

  /** @type {(ink: Ink, shapes: Point[][]) => void} */
  polygons(ink, shapes) {
    const path = new Path2D();
    for (const points of shapes) trace(path, points).closePath();
    this.#add(ink, path, boxAround(shapes.flat(), ink.width ?? 0));
  }

  /** @type {(ink: Ink, circles: {pos: Point, r: number}[]) => void} */
  discs(ink, circles) {
    const path = new Path2D();
    let reach = 0;
    for (const { pos, r } of circles) {
      path.moveTo(pos[0] + r, pos[1]);
      path.arc(pos[0], pos[1], r, 0, TURN);
      reach = Math.max(reach, r);
    }
    const centres = circles.map(({ pos }) => pos);
    this.#add(ink, path, boxAround(centres, reach + (ink.width ?? 0)));
  }

  /** @type {(ink: Ink, points: Point[]) => void} */
  line(ink, points) {
    let length = 0;
    for (let start = 0; start < points.length - 1; start += PIECE_POINTS) {
      const piece = points.slice(start, start + PIECE_POINTS + 1);
      this.#add(ink, trace(new Path2D(), piece), boxAround(piece, ink.width ?? 0), length);
      for (let at = 1; at < piece.length; at++) {
        length += Math.hypot(piece[at][0] - piece[at - 1][0], piece[at][1] - piece[at - 1][1]);
      }
    }
  }

  /** @type {(context: CanvasRenderingContext2D, view: Box) => void} */
  draw(context, view) {
    context.lineCap = "butt";
    context.lineJoin = "round";
    for (const ink of this.#inks) {
      let isLoaded = false;
      for (const { path, box, dashOffset } of this.#pieces.get(ink) ?? []) {
        if (!overlap(box, view)) continue;
        if (!isLoaded) load(context, ink);
        isLoaded = true;
        if (ink.dash) context.lineDashOffset = dashOffset;
        if (ink.width) context.stroke(path);
        else context.fill(path);
      }
    }
    context.setLineDash([]);
  }

  /** @type {(ink: Ink, path: Path2D, box: Box, dashOffset?: number) => void} */
  #add(ink, path, box, dashOffset = 0) {
    if (!this.#pieces.has(ink)) {
      this.#pieces.set(ink, []);
      this.#inks = [...this.#inks, ink].sort((a, b) => a.depth - b.depth);
    }
    this.#pieces.get(ink)?.push({ path, box, dashOffset });
  }
}

/** @type {(context: CanvasRenderingContext2D, ink: Ink) => void} */
function load(context, { colour, width, dash }) {
  if (width) {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.setLineDash(dash ?? []);
  } else {
    context.fillStyle = colour;
  }
}
