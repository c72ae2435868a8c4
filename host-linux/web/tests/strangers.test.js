import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { ANY_PORTS, Rig, join, until, untilGreen } from "./rig.js";

const MARKUP = "<img src=x onerror=alert(1)>";

/** Runs in a page: whether a WebSocket opens. */
const opens = (url) =>
  new Promise((resolve) => {
    Object.assign(new WebSocket(url), { onopen: () => resolve(true), onerror: () => resolve(false) });
  });

test("markup in a name, a room's code or a chat line shows as text", async (t) => {
  const rig = Rig.for(t);
  const server = await rig.start("play", ...ANY_PORTS, "--cars=1");
  const [reader, writer] = [await rig.open(server.url), await rig.open(server.url)];
  const alerts = [];
  for (const page of [reader, writer]) page.on("dialog", (dialog) => alerts.push(dialog.dismiss()));
  await join(reader, "Ada", MARKUP);
  await join(writer, MARKUP, MARKUP);
  await writer.fill("#line", MARKUP);
  await writer.press("#line", "Enter");
  await reader.waitForSelector("#log .name");
  assert.equal(await reader.innerText("#log p:last-child"), `${MARKUP} ${MARKUP}`);
  assert.deepEqual(await reader.locator("#drivers .name").allTextContents(), ["Ada", MARKUP]);
  assert.equal(await reader.innerText("#room-code"), MARKUP);

  for (const page of [reader, writer]) await page.click("#ready");
  await untilGreen(reader);
  await reader.waitForSelector("#tower .name");
  assert.deepEqual(await reader.locator("#tower .name").allTextContents(), ["Ada", MARKUP]);
  assert.deepEqual([await reader.locator("img:not(#qr)").count(), alerts], [0, []]);
});

test("another member cannot speak as the page's engine", async (t) => {
  const rig = Rig.for(t);
  const server = await rig.start("serve", ...ANY_PORTS);
  const page = await rig.open(server.url);
  await join(page, "Ada", "7");
  const messages = [
    { type: "hello", data: { version: 1, name: "Bo" } },
    { type: "join", room: "7" },
    ...["redirect", "ticket", "cabinet", "network", "chat"].map((type) => ({ type, data: { text: 7 } })),
    { type: "replay", data: { state: "open" } },
    { type: "chat", data: { text: "done" } },
  ];
  const other = await rig.open(`${server.url}page/site`);
  await other.evaluate((messages) => {
    const socket = (window.kept = new WebSocket(`ws://${location.host}/relay-ws`));
    socket.onopen = () => messages.forEach((message) => socket.send(JSON.stringify(message)));
  }, messages);
  await page.waitForSelector("#log :text('done')");
  assert.deepEqual([await page.isVisible("#lobby"), await page.isVisible("#cabinet")], [true, false]);
  assert.equal(await page.locator("#log .name").count(), 1);
});

test("a WebSocket from a foreign origin is refused unless it is allowed", async (t) => {
  const rig = Rig.for(t);
  const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
  t.after(() => site.close());
  await once(site, "listening");
  const origin = `http://127.0.0.1:${site.address().port}`;
  const page = await rig.open(origin);
  for (const flags of [[], [`--allow-origin=${origin}`]]) {
    const server = await rig.start("serve", ...ANY_PORTS, ...flags);
    const launcherFlags = [`--relay=tcp://127.0.0.1:${server.tcp}`, "--bridge-port=0", "--http-port=0"];
    const launcher = await rig.start("launcher", ...launcherFlags, ...flags);
    for (const path of [`${server.http}/relay-ws`, `${server.http}/page/ws`, `${launcher.http}/page/ws`]) {
      assert.equal(await page.evaluate(opens, `ws://127.0.0.1:${path}`), flags.length > 0, path);
    }
  }
});

test("either engine asks for a server's token, and is let in with the right one", async (t) => {
  const rig = Rig.for(t);
  const server = await rig.start("serve", ...ANY_PORTS, "--token=sesame");
  for (const engine of ["native", "wasm"]) {
    const page = await rig.open(`${server.url}?engine=${engine}`);
    for (const [question, token] of [
      ["needs a token", "barley"],
      ["was not", "sesame"],
    ]) {
      await page.waitForSelector(`#ask[open]:has-text('${question}')`);
      await page.fill("#secret", token);
      await page.press("#secret", "Enter");
    }
    await until(page, (seen) => seen.status?.state === "lobby");
    await join(page, engine, "7");
  }
});
