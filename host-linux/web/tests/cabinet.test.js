import assert from "node:assert/strict";
import { dirname } from "node:path";
import { test } from "node:test";
import { BINARY, Rig, until } from "./rig.js";

test("a cabinet's display shows attract mode, the test menu, a credit, its race and a dead controller", async (t) => {
  const rig = Rig.for(t);
  const cabinet = await rig.run(`${dirname(BINARY)}/examples/desktop`, ["127.0.0.1:0"]);
  const launcher = await rig.start(
    "launcher",
    `--cabinet=${cabinet.line}`,
    "--http-port=0",
    "--bridge-port=0",
  );
  const page = await rig.open(launcher.url);
  await page.waitForSelector("#prompt:has-text('Insert coin')");
  await until(page, (seen) => seen.state?.tick > 0);
  assert.deepEqual([await page.isVisible("#corner"), await page.isVisible("#home")], [false, false]);

  cabinet.type("tvvv\n");
  await page.waitForSelector("#test-menu .selected:has-text('Laps')");
  cabinet.type("tvvvvvvvvvtc\n");
  await page.waitForSelector("#credits:has-text('Credit 1')");
  cabinet.type("s\n");
  await page.waitForSelector("[data-mode=racing] #lap:has-text('1/1')");
  await page.waitForSelector("#credits:has-text('Credits 0')");

  await cabinet.kill();
  await page.waitForSelector("#prompt:has-text('Out of order')");
  await page.waitForSelector("#faults p");
});
