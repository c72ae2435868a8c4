// Time gaps between cars: how long ago the leader had come as far.

import { mix } from "../geometry.js";
import { Ground } from "./ground.js";

/** @import { CarState, State, Track } from "../messages.js" */

const MARK_EVERY_TICKS = 6;
/** Three minutes at 60 Hz. A car further behind than that shows no gap. */
const MAX_MARKS = 1800;
/** A longer step between states is a seek or a stall, across which nothing is known. */
const LONGEST_STEP_TICKS = 60;

export class Gaps {
  /** @type {Ground | null} */
  #ground = null;
  /** @type {Set<number>} */
  #started = new Set();
  /** @type {{tick: number, progress: number}[]} The head of the race, whoever it was; oldest first. */
  #marks = [];

  /** @param {Track} track */
  setTrack(track) {
    this.#ground = new Ground(track);
  }

  clear() {
    this.#marks = [];
    this.#started.clear();
  }

  /** @param {State} state */
  note({ tick, cars }) {
    const last = this.#marks.at(-1);
    if (last && (tick < last.tick || tick > last.tick + LONGEST_STEP_TICKS)) return this.clear();
    if (last && tick < last.tick + MARK_EVERY_TICKS) return;
    const progress = Math.max(last?.progress ?? -Infinity, ...cars.map((car) => this.#progressOf(car)));
    if (progress > -Infinity && this.#marks.push({ tick, progress }) > MAX_MARKS) this.#marks.shift();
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
   * Laps since the start line, with their fraction; -Infinity for a car that may be on the grid.
   * @type {(car: CarState) => number}
   */
  #progressOf(car) {
    if (car.status === "finished") return car.lap;
    // Its next checkpoint is the line both on the grid and at the end of the first lap.
    if (car.checkpoint > 0 || car.lap > 1) this.#started.add(car.id);
    return this.#ground && this.#started.has(car.id) ? car.lap - 1 + this.#ground.shareOfLap(car) : -Infinity;
  }
}
