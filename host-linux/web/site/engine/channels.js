// One connection to an engine, of either kind. Both carry the bridge's messages as text.

import { siteUrl } from "../site.js";

/** @typedef {{send: (text: string) => void, close: () => void}} Channel */
/** @typedef {{onText: (text: string) => void, onLost: () => void}} Listener */

/** The native engine speaks at least every two seconds. */
const SILENCE_MS = 8000;

/** @type {(path: string) => string} */
const socketUrl = (path) => siteUrl(path).href.replace(/^http/, "ws");

/**
 * The client in the `minirace` process. A launcher is its own player, and takes no `hello`.
 * @type {(hello: string | null, listener: Listener) => Channel}
 */
export function openNative(hello, { onText, onLost }) {
  const socket = new WebSocket(socketUrl("ws"));
  // Seconds are counted, not measured, so that a tab that slept first reads what has arrived.
  let silentMs = 0;
  const watch = setInterval(() => (silentMs += 1000) > SILENCE_MS && onLost(), 1000);
  socket.onopen = () => hello && socket.send(hello);
  socket.onmessage = ({ data }) => {
    silentMs = 0;
    onText(data);
  };
  socket.onclose = onLost;
  return {
    send: (text) => socket.readyState === WebSocket.OPEN && socket.send(text),
    close() {
      clearInterval(watch);
      socket.onmessage = socket.onclose = null;
      socket.close();
    },
  };
}

/**
 * The client as WebAssembly. In a worker it keeps its pace through slow frames and in a hidden tab.
 * @type {(hello: string, relay: string | null, listener: Listener & {onBroken: (cause: string) => void}) => Channel}
 */
export function openWasm(hello, relay, { onText, onLost, onBroken }) {
  const worker = new Worker(siteUrl("engine/worker.js"), { type: "module" });
  worker.postMessage({ hello, url: relay ?? socketUrl("../relay-ws") });
  worker.onmessage = ({ data }) => {
    if (typeof data === "string") onText(data);
    else if (data.broken) onBroken(data.broken);
    else onLost();
  };
  // With no message, it is the worker's own file that could not be fetched.
  worker.onerror = ({ message }) => (message ? onBroken(message) : onLost());
  return {
    send: (text) => worker.postMessage(text),
    close() {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
    },
  };
}
