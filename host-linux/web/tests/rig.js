// Real servers and a real browser. `MINIRACE` names the binary, built with the `wasm` feature, and
// `CHROMIUM` the browser, if it is not on the path.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join as joinPath } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const BINARY =
  process.env.MINIRACE ?? fileURLToPath(new URL("../../../target/debug/minirace", import.meta.url));
export const ANY_PORTS = ["--tcp-port=0", "--http-port=0", "--udp-port=0"];
export const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };
/** A short lap, as a file that a player might drop on the lobby. */
export const RING = {
  name: "ring.csv",
  mimeType: "text/csv",
  buffer: Buffer.from(
    Array.from({ length: 60 }, (_, at) => (at * Math.PI) / 30)
      .map((angle) => `${40 * Math.sin(angle)},${-40 * Math.cos(angle)},8,8\n`)
      .join(""),
  ),
};
/** Generous, since a busy machine draws in software. A test that passes waits for none of it. */
const PATIENCE_MS = 60_000;

/** Runs in the page: keeps the latest message of each type, and all events, as `seen`. */
function eavesdrop() {
  const seen = (window.seen = { events: [] });
  const note = ({ data }) => {
    const message = typeof data === "string" ? JSON.parse(data) : {};
    seen[message.type] = message.data ?? message;
    if (message.type === "event") seen.events.push(message.data);
    seen.car = seen.state?.cars.find(({ id }) => id === seen.race?.you);
  };
  for (const [kind, engine] of [
    ["WebSocket", "native"],
    ["Worker", "wasm"],
  ]) {
    window[kind] = class extends window[kind] {
      constructor(...parameters) {
        super(...parameters);
        seen.engine = engine;
        this.addEventListener("message", note);
      }
    };
  }
}

/** Everything that one test starts. */
export class Rig {
  folder = mkdtempSync(joinPath(tmpdir(), "minirace-page-"));
  #browser;
  #processes = [];
  #problems = [];

  /** A rig that is taken down after the test `t`, which fails if a page's script threw. */
  static for(t) {
    const rig = new Rig();
    t.after(() => rig.close());
    return rig;
  }

  /** Runs `minirace`, and gives its ports once it listens. */
  async start(...parameters) {
    const { line, kill } = await this.run(BINARY, [...parameters, "--json"]);
    const ports = JSON.parse(line);
    return { ...ports, url: `http://127.0.0.1:${ports.http}/`, kill };
  }

  /** Runs a program, and gives its first line. */
  async run(program, parameters) {
    const child = spawn(program, parameters, {
      env: { ...process.env, MINIRACE_DATA_DIR: this.folder },
    });
    this.#processes.push(child);
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    const ended = once(child, "close");
    const [line] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
    assert.equal(typeof line, "string", `${program} ${parameters.join(" ")} ended: ${log}`);
    return { line, type: (text) => child.stdin.write(text), kill: () => child.kill("SIGKILL") && ended };
  }

  async browser() {
    this.#browser ??= await chromium.launch({
      executablePath:
        process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
      args: ["--disable-gpu", "--disable-quic", "--mute-audio"],
    });
    return this.#browser;
  }

  /** A player with a browser profile of its own. The window is small, which is quick to draw. */
  async player(options = {}) {
    const context = await (
      await this.browser()
    ).newContext({ viewport: { width: 720, height: 520 }, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    context.on("weberror", (problem) => this.#problems.push(problem.error().stack));
    await context.addInitScript(eavesdrop);
    return context;
  }

  async open(url, options) {
    const page = await (await this.player(options)).newPage();
    await page.goto(url);
    return page;
  }

  async close() {
    await this.#browser?.close();
    for (const child of this.#processes) child.kill("SIGKILL");
    rmSync(this.folder, { recursive: true, maxRetries: 5 });
    assert.deepEqual(this.#problems, []);
  }
}

/** Waits until `condition`, which runs in the page and is given `seen` and `value`, holds. */
export async function until(page, condition, value) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await page.evaluate(`(${condition})(window.seen, ${JSON.stringify(value)})`))) {
    assert.ok(Date.now() < deadline, `it never came to pass that ${condition}`);
    await page.waitForTimeout(40);
  }
}

export const seen = (page, key) => page.evaluate((key) => window.seen[key], key);

export const untilGreen = (page) =>
  until(page, (seen) => seen.race?.phase === "racing" && seen.state?.tick > 0);

/** Enters a room's lobby by its code. */
export async function join(page, name, code) {
  await page.fill("#name", name);
  await page.fill("#code", code);
  await page.click("#join button");
  await page.waitForSelector("#lobby:visible");
}

/** Runs in the page: the keys that take its car along the track, carefully. */
function chooseKeys() {
  const { car, track, race } = window.seen;
  if (race.phase === "finish" || (car && car.status !== "racing" && race.phase === "racing")) return null;
  if (!car || race.phase !== "racing") return [];
  const speed = Math.hypot(...car.vel);
  const away = ([x, y]) => Math.hypot(x - car.pos[0], y - car.pos[1]);
  let target = track.checkpoints[car.checkpoint].pos;
  if (track.road) {
    const line = track.road.centerline;
    let at = line.reduce((best, point, index) => (away(point) < away(line[best]) ? index : best), 0);
    while (away(line[at]) < 7 + 0.7 * speed) at = (at + 1) % line.length;
    target = line[at];
  }
  const turn = Math.atan2(target[1] - car.pos[1], target[0] - car.pos[0]) - car.rot - 0.2 * car.spin;
  const error = Math.atan2(Math.sin(turn), Math.cos(turn));
  if (speed > 1) window.movedTick = window.seen.state.tick;
  const isStuck = (window.seen.state.tick - (window.movedTick ?? 0)) % 240 > 200;
  const steer = Math.abs(error) < 0.06 ? [] : [error > 0 ? "ArrowLeft" : "ArrowRight"];
  return isStuck ? ["r"] : [...steer, ...(speed < (Math.abs(error) > 0.5 ? 9 : 18) ? ["ArrowUp"] : [])];
}

/** Drives with real key events until the car is out of the race, or for `ms`. */
export async function drive(page, ms = 2 * PATIENCE_MS) {
  let held = [];
  const hold = async (keys) => {
    const changes = held.filter((key) => !keys.includes(key)).map((key) => page.keyboard.up(key));
    changes.push(...keys.filter((key) => !held.includes(key)).map((key) => page.keyboard.down(key)));
    held = keys;
    await Promise.all(changes);
  };
  for (let keys, end = Date.now() + ms; Date.now() < end && (keys = await page.evaluate(chooseKeys));) {
    await hold(keys);
    await page.waitForTimeout(15);
  }
  await hold([]);
}
