// Time gaps between cars: how long ago the leader had come as far.

import { clamp, distance, mix } from "../geometry.js";

/** @import { CarState, State, Track } from "../messages.js" */

const MARK_EVERY_TICKS = 6;
/** Three minutes at 60 Hz. A car further behind than that shows no gap. */
const MAX_MARKS = 1800;
/** A longer step between states is a seek or a stall, across which nothing is known. */
const LONGEST_STEP_TICKS = 60;

export class Gaps {
  /** @type {Track["checkpoints"]} */
  gates = [];
  /** @type {{tick: number, progress: number}[]} The head of the race, whoever it was; oldest first. */
  #marks = [];

  clear() {
    this.#marks = [];
  }

  /** @param {State} state */
  note({ tick, cars }) {
    const last = this.#marks.at(-1);
    if (last && (tick < last.tick || tick > last.tick + LONGEST_STEP_TICKS)) return this.clear();
    if (this.gates.length === 0 || (last && tick < last.tick + MARK_EVERY_TICKS)) return;
    const progress = Math.max(last?.progress ?? -Infinity, ...cars.map((car) => this.#progressOf(car)));
    if (this.#marks.push({ tick, progress }) > MAX_MARKS) this.#marks.shift();
  }

  /**
   * Null if the leader was not seen where `car` now is.
   * @type {(car: CarState, tick: number) => number | null}
   */
  ticksBehind(car, tick) {
    if (this.#marks.length === 0) return null;
    const progress = this.#progressOf(car);
    const at = this.#marks.findLastIndex((mark) => mark.progress < progress);
    if (at < 0) return null;
    const [before, after] = [this.#marks[at], this.#marks[at + 1] ?? { tick, progress }];
    const share = (progress - before.progress) / (after.progress - before.progress);
    return Math.max(0, tick - mix(before.tick, after.tick, share));
  }

  /**
   * Checkpoints passed since the start, and the share of the way to the next.
   * @type {(car: CarState) => number}
   */
  #progressOf({ lap, checkpoint, pos, status }) {
    const count = this.gates.length;
    if (status === "finished") return lap * count;
    const behind = (checkpoint + count - 1) % count;
    const [from, to] = [this.gates[behind].pos, this.gates[checkpoint % count].pos];
    return (lap - 1) * count + behind + clamp(1 - distance(pos, to) / (distance(from, to) || 1), 0, 1);
  }
}
