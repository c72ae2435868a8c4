import assert from "node:assert/strict";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { ANY_PORTS, Rig, join, seen } from "./rig.js";

test("the wasm engine is under 300 KiB as it is served, and needs nothing from its host", async (t) => {
  const server = await Rig.for(t).start("serve", ...ANY_PORTS);
  const packed = Buffer.from(await (await fetch(`${server.url}page/engine.wasm.gz`)).arrayBuffer());
  const bytes = gunzipSync(packed);
  t.diagnostic(
    `${Math.round(packed.length / 1024)} KiB compressed, ${Math.round(bytes.length / 1024)} KiB in all`,
  );
  assert.ok(packed.length < 300 * 1024);
  assert.deepEqual(WebAssembly.Module.imports(new WebAssembly.Module(bytes)), []);
});

test("a page whose wasm engine cannot start says so, and plays on the native one", async (t) => {
  const rig = Rig.for(t);
  const server = await rig.start("serve", ...ANY_PORTS);
  const player = await rig.player();
  await player.route("**/engine.wasm.gz", (route) => route.fulfill({ body: "damaged" }));
  const page = await player.newPage();
  await page.goto(`${server.url}?engine=wasm`);
  await page.waitForSelector("#toasts :text('The engine in this page failed')");
  await join(page, "Ada", "7");
  assert.equal(await seen(page, "engine"), "native");
});
