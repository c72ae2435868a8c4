// Time gaps between cars, taken where a timekeeper would: at the checkpoints.

/** @import { CarState, State } from "../messages.js" */

export class Gaps {
  /** @type {Map<number, {gate: string, passed: Map<string, number>}>} By car: the gate that it makes for, and the tick at which it set out for each. */
  #cars = new Map();
  #tick = 0;

  clear() {
    this.#cars.clear();
  }

  /** @param {State} state */
  note({ tick, cars }) {
    // After a seek or a stall, the moment at which a gate was passed is not known.
    const isContinuous = tick >= this.#tick && tick - this.#tick <= 30;
    this.#tick = tick;
    for (const car of cars) {
      const gate = `${car.lap} ${car.checkpoint}`;
      const record = this.#cars.get(car.id) ?? { gate, passed: new Map() };
      if (record.gate !== gate && isContinuous) record.passed.set(gate, tick);
      this.#cars.set(car.id, { ...record, gate });
    }
  }

  /**
   * Ticks by which `car` trailed `leader` at its last checkpoint; null if that was not seen.
   * @type {(car: CarState, leader: CarState) => number | null}
   */
  ticksBehind(car, leader) {
    const own = this.#cars.get(car.id);
    const [ours, theirs] = [own, this.#cars.get(leader.id)].map((record) =>
      record?.passed.get(own?.gate ?? ""),
    );
    return ours === undefined || theirs === undefined ? null : Math.max(0, ours - theirs);
  }
}
