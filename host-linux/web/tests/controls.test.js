import assert from "node:assert/strict";
import { test } from "node:test";
import { tiltToSteer } from "../site/controls/tilt.js";
import { ANY_PORTS, PHONE, Rig, seen, until, untilGreen } from "./rig.js";

/** A page whose car stands alone on the grid, with the light green. */
async function alone(t, options) {
  const rig = Rig.for(t);
  const server = await rig.start("play", ...ANY_PORTS, "--cars=1");
  const page = await rig.open(server.url, options);
  await page.click("#go");
  await untilGreen(page);
  assert.deepEqual((await seen(page, "car")).vel, [0, 0]);
  return page;
}

/** `side` is 1 for the left, and -1 for the right. */
const untilTurning = (page, side) =>
  until(page, ({ car }, side) => car.spin * side > 0.15 && car.vel[0] > 1, side);
const untilReversing = (page) =>
  until(page, ({ car }) => car.vel[0] * Math.cos(car.rot) + car.vel[1] * Math.sin(car.rot) < -1);

test("the touch wheel and pedals, and then tilt, drive a car", async (t) => {
  const page = await alone(t, PHONE);
  const device = await page.context().newCDPSession(page);
  const finger = async (id, selector, across = 0.5) => {
    const { x, y, width, height } = await page.locator(selector).boundingBox();
    return { id, x: x + across * width, y: y + height / 2 };
  };
  const touch = async (...touchPoints) =>
    device.send("Input.dispatchTouchEvent", {
      type: touchPoints.length ? "touchStart" : "touchEnd",
      touchPoints,
    });

  await touch(await finger(1, "#throttle"), await finger(2, "#wheel", 0.25));
  await untilTurning(page, 1);
  await touch();
  await touch(await finger(1, "#brake"));
  await untilReversing(page);
  await touch();

  await page.tap("#show-options");
  await page.tap("#tilt");
  await page.tap("#options .primary");
  await device.send("DeviceOrientation.setDeviceOrientationOverride", { alpha: 0, beta: 30, gamma: 25 });
  await touch(await finger(1, "#throttle"));
  await untilTurning(page, -1);
});

test("a gamepad's stick and triggers drive a car", async (t) => {
  const page = await alone(t);
  // No browser can be given a pad from outside, so this stands in for the browser's own list of them.
  const hold = (stick, trigger) =>
    page.evaluate(
      ([stick, trigger]) => {
        const buttons = Array.from({ length: 17 }, (_, index) => ({ value: Number(index === trigger) }));
        navigator.getGamepads = () => [null, { axes: [stick, 0, 0, 0], buttons }];
      },
      [stick, trigger],
    );
  await hold(0.7, 7);
  await untilTurning(page, -1);
  await hold(0, 6);
  await untilReversing(page);
});

test("tilt steers toward the lower edge, however the phone is held", () => {
  assert.ok(tiltToSteer(45, -20, 0) > 0.3 && tiltToSteer(45, 20, 0) < -0.3);
  assert.ok(tiltToSteer(-20, -45, 90) > 0.3 && tiltToSteer(20, 45, 270) > 0.3);
  assert.equal(Math.abs(tiltToSteer(0, -45, 90)), 0);
});
