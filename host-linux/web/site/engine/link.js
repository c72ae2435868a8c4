// The page's way to its engine, which it opens again whenever it is lost, and after a reload.

import { isOnThisMachine } from "../site.js";
import { load, save } from "../storage.js";
import { openNative, openWasm } from "./channels.js";

/** @import { Message } from "../messages.js" */
/** @import { Site } from "../site.js" */

/** @typedef {{ticket?: string, relay?: string | null, room?: string | null}} Seat */

const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 3000;
/** A closed tab's seat is taken over for this long. A server holds it for 30 s by default. */
const ORPHAN_MS = 30_000;

/** This tab's seat, or else that of a tab just closed, whose empty car would hold up its room. */
function recallSeat() {
  const [own, orphan] = [load("sessionStorage", "seat"), load("localStorage", "orphan")];
  const isRecent = Date.now() - Number(orphan.closedMs) < ORPHAN_MS;
  const seat = own.ticket || !isRecent ? own : orphan;
  if (seat.ticket === orphan.ticket) save("localStorage", "orphan", {});
  return /** @type {Seat} */ ({ ticket: seat.ticket, relay: seat.relay, room: seat.room });
}

export class Link {
  /** @type {"native" | "wasm"} */
  engine = "native";
  /** @type {Seat} */
  seat = {};
  /** Who the player says it is. Call `open` after a change. */
  identity = { name: "", token: /** @type {string | undefined} */ (undefined) };
  /** @type {import("./channels.js").Channel | null} */
  #channel = null;
  #waitMs = FIRST_WAIT_MS;
  #retry = 0;
  #isOwnPlayer;
  #hear;

  /**
   * @param {Site} site
   * @param {(message: Message) => void} hear Also told what goes wrong here, in a launcher's words.
   */
  constructor(site, hear) {
    this.#isOwnPlayer = site.role === "server";
    this.#hear = hear;
    if (!this.#isOwnPlayer) return;
    const asked = new URLSearchParams(location.search).get("engine");
    if (site.has_wasm && (asked ? asked === "wasm" : !isOnThisMachine)) this.engine = "wasm";
    this.seat = recallSeat();
    this.identity.token = /** @type {string | undefined} */ (load("sessionStorage", "token").token);
    addEventListener("pagehide", () => {
      if (this.seat.room) save("localStorage", "orphan", { ...this.seat, closedMs: Date.now() });
    });
  }

  open() {
    this.#close();
    const hello = JSON.stringify({ type: "hello", data: { ...this.identity, ticket: this.seat.ticket } });
    const listener = {
      onText: (/** @type {string} */ text) => this.#read(JSON.parse(text)),
      onLost: () => this.#lose(),
      onBroken: (/** @type {string} */ cause) => this.#fallBack(cause),
    };
    this.#channel =
      this.engine === "wasm"
        ? openWasm(hello, this.seat.relay ?? null, listener)
        : openNative(this.#isOwnPlayer ? hello : null, listener);
  }

  /** @param {object} message Dropped while there is no connection. */
  send(message) {
    this.#channel?.send(JSON.stringify(message));
  }

  /** @param {Seat} change */
  remember(change) {
    if (this.#isOwnPlayer) save("sessionStorage", "seat", Object.assign(this.seat, change));
  }

  /** @param {string} token */
  openWithToken(token) {
    this.identity.token = token;
    save("sessionStorage", "token", { token });
    this.open();
  }

  /** @param {Message} message */
  #read(message) {
    if (message.from) return this.#hear(message);
    if (message.type === "ticket") return this.remember(message.data);
    if (message.type === "redirect") {
      // The native client follows a room to a node that has no address for browsers.
      if (!message.data.relay) this.engine = "native";
      this.remember({ relay: message.data.relay, ticket: undefined });
      return this.open();
    }
    if (message.type === "status" && message.data.state !== "reconnecting") this.#waitMs = FIRST_WAIT_MS;
    // Trying again would be refused again, or would take the seat back and forth between two tabs.
    if (message.type === "error" && ["refused", "replaced"].includes(message.data.code)) this.#close();
    this.#hear(message);
  }

  #lose() {
    this.#close();
    // A node that stays away is given up for the one that served the page.
    if (this.#waitMs === MAX_WAIT_MS) this.remember({ relay: null });
    this.#retry = setTimeout(() => this.open(), this.#waitMs * (0.5 + Math.random() / 2));
    this.#waitMs = Math.min(2 * this.#waitMs, MAX_WAIT_MS);
    this.#hear({ type: "status", data: { state: "reconnecting", reason: "the server is not answering" } });
  }

  /** @param {string} cause */
  #fallBack(cause) {
    this.engine = "native";
    const message = `the engine in this page failed (${cause}), so the server drives for it`;
    this.#hear({ type: "error", data: { code: "no_engine", message } });
    this.open();
  }

  #close() {
    clearTimeout(this.#retry);
    this.#channel?.close();
    this.#channel = null;
  }
}
