// The wheel and pedals on a touch screen. Each follows the finger that first touched it.

import { find } from "../dom.js";
import { clamp } from "../geometry.js";

/** @import { Input } from "../messages.js" */

/** Full lock is this share of the wheel's width from its middle. */
const LOCK_SHARE = 0.36;

/**
 * Calls `onMove` with where the finger is, from the element's middle in widths, or with null once it lifts.
 * @type {(element: HTMLElement, onMove: (across: number | null) => void) => void}
 */
function track(element, onMove) {
  /** @type {number | null} */
  let finger = null;
  /** @param {PointerEvent} event */
  const move = (event) => {
    if (event.pointerId !== finger) return;
    const { left, width } = element.getBoundingClientRect();
    onMove((event.clientX - left) / width - 0.5);
  };
  /** @param {PointerEvent} event */
  const lift = (event) => {
    if (event.pointerId !== finger) return;
    finger = null;
    element.classList.remove("held");
    onMove(null);
  };
  element.addEventListener("pointerdown", (event) => {
    finger = event.pointerId;
    element.setPointerCapture(finger);
    element.classList.add("held");
    move(event);
  });
  element.addEventListener("pointermove", move);
  // On the window, since an element that was hidden under a finger hears no more of it.
  addEventListener("pointerup", lift);
  addEventListener("pointercancel", lift);
  element.addEventListener("contextmenu", (event) => event.preventDefault());
}

export class TouchControls {
  /** @type {Input} */
  #input = { steer: 0, throttle: 0, brake: 0, reset: false };
  #rim = find("#wheel svg");

  /** @param {() => void} onChange */
  constructor(onChange) {
    /** @type {(selector: string, read: (across: number | null) => Partial<Input>) => void} */
    const bind = (selector, read) =>
      track(find(selector), (across) => {
        Object.assign(this.#input, read(across));
        onChange();
      });
    bind("#wheel", (across) => ({ steer: clamp(-(across ?? 0) / LOCK_SHARE, -1, 1) }));
    bind("#throttle", (across) => ({ throttle: Number(across !== null) }));
    bind("#brake", (across) => ({ brake: Number(across !== null) }));
    bind("#recover", (across) => ({ reset: across !== null }));
  }

  read() {
    return this.#input;
  }

  /** @param {number} steer Turns the wheel's picture, whichever control steers. */
  show(steer) {
    this.#rim.style.rotate = `${Math.round(-steer * 80)}deg`;
  }
}
