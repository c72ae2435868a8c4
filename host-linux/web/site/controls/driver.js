// All the controls as one driver, who sends an input whenever it changes.

import { clamp } from "../geometry.js";
import { readGamepads } from "./gamepad.js";
import { Keyboard } from "./keyboard.js";
import { Tilt } from "./tilt.js";
import { TouchControls } from "./touch.js";

/** @import { Input } from "../messages.js" */

/** Steps of an axis. A sensor's tremor below one is not worth a message, or another player's rollback. */
const STEPS = 32;

export class Driver {
  /** @type {Input} */
  input = { steer: 0, throttle: 0, brake: 0, reset: false };
  tilt = new Tilt(() => this.poll());
  #touch = new TouchControls(() => this.poll());
  #keyboard;
  #isDriving;
  #send;
  #sent = "";

  /**
   * @param {() => boolean} isDriving
   * @param {(input: Input) => void} send
   */
  constructor(isDriving, send) {
    this.#isDriving = isDriving;
    this.#send = send;
    this.#keyboard = new Keyboard(isDriving, () => this.poll());
    document.addEventListener("visibilitychange", () => this.poll());
  }

  /** The engine may not hold the last input, so the next poll sends it again. */
  forget() {
    this.#sent = "";
  }

  /** Gamepads have no events, so call this every frame too. */
  poll() {
    if (!this.#isDriving()) return this.forget();
    // An input holds until the next, so a hidden tab must take its foot off.
    const inputs = document.hidden ? [] : [this.#keyboard.read(), this.#touch.read(), ...readGamepads()];
    /** @type {(axis: "steer" | "throttle" | "brake", start: number) => number} */
    const sum = (axis, start) =>
      Math.round(STEPS * clamp(inputs.reduce((total, input) => total + input[axis], start), -1, 1)) / STEPS; // prettier-ignore
    this.input = {
      steer: sum("steer", document.hidden ? 0 : this.tilt.steer),
      throttle: sum("throttle", 0),
      brake: sum("brake", 0),
      reset: inputs.some(({ reset }) => reset),
    };
    const text = JSON.stringify(this.input);
    if (text === this.#sent) return;
    this.#sent = text;
    this.#touch.show(this.input.steer);
    this.#send(this.input);
  }
}
