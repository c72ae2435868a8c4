import { make } from "../dom.js";
import { carColour } from "../draw/palette.js";

/**
 * A little car in a seat's colour, or for seat -1 the outline of one.
 * @type {(seat: number) => HTMLElement}
 */
export function carBadge(seat) {
  const badge = make("i", seat < 0 ? "badge empty" : "badge");
  if (seat >= 0) badge.style.backgroundColor = carColour(seat);
  return badge;
}
