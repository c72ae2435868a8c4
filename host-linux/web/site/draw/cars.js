// Cars. Shapes are 100 long and 44 wide with the nose toward +x, and are stretched to each car's size.

import { SHADOW, carColour } from "./palette.js";

/** @import { DrawnCar } from "../race/frames.js" */

const [LENGTH, WIDTH] = [100, 44];
const GLASS = "#16202e";
const TYRE = "#101216";

/** @typedef {{outline: Path2D, track: number, axles: number[], tyre: number[], parts: [string, Path2D][]}} Body */

/** @type {(parts: [string, string][]) => [string, Path2D][]} */
const paths = (parts) => parts.map(([colour, path]) => [colour, new Path2D(path)]);

/** @type {Body} */
const COUPE = {
  outline: new Path2D(
    "M50-8Q49-19 38-21H20Q8-19-4-19.5L-22-22H-42Q-48-21-48-14V14Q-48 21-42 22H-22L-4 19.5Q8 19 20 21H38Q49 19 50 8Z",
  ),
  track: 19.5,
  axles: [29, -30],
  tyre: [17, 8],
  parts: paths([
    [
      GLASS,
      "M8-12L19-15.5Q26 0 19 15.5L8 12Q10 0 8-12ZM-16-11L-29-13Q-32 0-29 13L-16 11ZM-20-16.5H14L6-14H-15ZM-20 16.5H14L6 14H-15Z",
    ],
    ["#fff8d6", "M41-18Q47-16 48-10L42-12ZM41 18Q47 16 48 10L42 12Z"],
    ["#1b1f27", "M-51-22H-43V22H-51Z"],
  ]),
};

/** @type {Body} */
const KART = {
  outline: new Path2D("M50-13Q52 0 50 13L41 15L37 6H16V19H-20V9H-40V-9H-20V-19H16V-6H37L41-15Z"),
  track: 17.5,
  axles: [27, -33],
  tyre: [17, 10],
  parts: paths([
    ["#1b1f27", "M-50-20H-45V20H-50ZM-26-9H12V9H-26Z"],
    ["#d9dee6", "M-20-9H-8L10-6V-3L-6-4V4L10 3V6L-8 9H-20Z"],
    ["#fff", "M-2 0A9 6.5 0 1 0-20 0A9 6.5 0 1 0-2 0Z"],
    [GLASS, "M-7-4.5Q1 0-7 4.5Z"],
  ]),
};

/** Markings that tell cars apart without colour. */
const LIVERIES = [
  "M-44-6H49V-2H-44ZM-44 2H49V6H-44Z",
  "M-44-4H49V4H-44Z",
  "M28-16L40 0L28 16H35L47 0L35-16Z",
  "M-44-11H47V-6H-44Z",
].map((path) => new Path2D(path));

const BRAKE_LIGHTS = new Path2D("M-55-19H-48V-8H-55ZM-55 8H-48V19H-55Z");

/** @type {(car: DrawnCar) => Body} */
const bodyOf = ({ length, width }) => (length / width < 1.7 ? KART : COUPE);

/** @type {(context: CanvasRenderingContext2D, car: DrawnCar, pos: number[], rot: number) => void} */
function place(context, car, [x, y], rot) {
  context.save();
  context.translate(x, y);
  context.rotate(rot);
  context.scale(car.length / LENGTH, car.width / WIDTH);
}

/** @type {(context: CanvasRenderingContext2D, car: DrawnCar, opacity: number) => void} */
export function drawCar(context, car, opacity) {
  const body = bodyOf(car);
  const lift = car.width * 0.14;
  context.globalAlpha = opacity;
  place(context, car, [car.pos[0] + lift, car.pos[1] - lift], car.rot);
  context.fillStyle = SHADOW;
  context.fill(COUPE.outline);
  context.restore();

  place(context, car, car.pos, car.rot);
  context.fillStyle = TYRE;
  const [tyreLength, tyreWidth] = body.tyre;
  for (const axle of body.axles) {
    for (const side of [-body.track, body.track]) {
      context.save();
      context.translate(axle, side);
      if (axle > 0) context.rotate(car.wheel * 0.45);
      context.fillRect(-tyreLength / 2, -tyreWidth / 2, tyreLength, tyreWidth);
      context.restore();
    }
  }
  context.fillStyle = carColour(car.seat);
  context.fill(body.outline);
  context.strokeStyle = "rgb(0 0 0 / 0.45)";
  context.lineWidth = 1.6;
  context.stroke(body.outline);
  if (body === COUPE) {
    context.fillStyle = [2, 4, 7].includes(car.seat) ? "rgb(20 24 32 / 0.75)" : "rgb(255 255 255 / 0.85)";
    context.fill(LIVERIES[car.seat % LIVERIES.length]);
  }
  for (const [colour, path] of body.parts) {
    context.fillStyle = colour;
    context.fill(path);
  }
  if (car.isBraking) {
    context.fillStyle = "#ff2b2b";
    context.fill(BRAKE_LIGHTS);
  }
  context.restore();
  context.globalAlpha = 1;
}

/**
 * The outline of `car` at some other pose: the referee's, or a ghost's.
 * @param {CanvasRenderingContext2D} context
 * @param {DrawnCar} car
 * @param {import("../messages.js").Pose} pose
 * @param {string} colour
 * @param {string} [fill]
 */
export function drawOutline(context, car, pose, colour, fill) {
  const { outline } = bodyOf(car);
  place(context, car, pose.pos, pose.rot);
  if (fill) {
    context.fillStyle = fill;
    context.fill(outline);
  }
  context.strokeStyle = colour;
  context.lineWidth = 4;
  context.stroke(outline);
  context.restore();
}
