// Gives the WebAssembly engine a socket and a clock. The functions are those of core/wasm/src/exports.rs.
// The page posts `{hello, url}` and then text; this posts text, and at the end `{}` or `{broken}`.

/**
 * @typedef {Record<"start" | "handle_page" | "handle_relay" | "handle_deadline", (nowMs: number) => void>
 *   & Record<"buffer_len" | "next_deadline" | "poll", () => number>
 *   & {memory: WebAssembly.Memory, buffer: (length: number) => number}} Engine
 */

const OUTPUT = { none: 0, page: 1, relayText: 2, relayBytes: 3, close: 4 };
const CONNECT_TIMEOUT_MS = 10_000;
/** A socket with this much unsent is going nowhere. */
const MAX_UNSENT_BYTES = 4 << 20;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

const end = () => postMessage({});

/** @type {(engine: Engine, socket: WebSocket, hello: string) => void} */
function run(engine, socket, hello) {
  let [timer, timerDueMs] = [0, Infinity];

  /** @type {(handle: (nowMs: number) => void, message?: string | ArrayBuffer) => void} */
  function call(handle, message = "") {
    const bytes = typeof message === "string" ? encoder.encode(message) : new Uint8Array(message);
    view(bytes.length).set(bytes);
    handle(performance.now());
    for (let kind; (kind = engine.poll()) !== OUTPUT.none;) {
      if (kind === OUTPUT.close || socket.bufferedAmount > MAX_UNSENT_BYTES) return end();
      const output = view(engine.buffer_len());
      if (kind === OUTPUT.page) postMessage(decoder.decode(output));
      else socket.send(kind === OUTPUT.relayText ? decoder.decode(output) : output);
    }
    const dueMs = engine.next_deadline();
    if (dueMs >= timerDueMs) return;
    clearTimeout(timer);
    [timer, timerDueMs] = [setTimeout(wake, Math.ceil(dueMs - performance.now())), dueMs];
  }

  function wake() {
    timerDueMs = Infinity;
    call(engine.handle_deadline);
  }

  /** @param {number} length */
  function view(length) {
    // First, since making room may move the memory.
    const address = engine.buffer(length);
    return new Uint8Array(engine.memory.buffer, address, length);
  }

  socket.onmessage = ({ data }) => call(engine.handle_relay, data);
  onmessage = ({ data }) => call(engine.handle_page, data);
  call(engine.start, hello);
}

onmessage = async ({ data: { hello, url } }) => {
  onmessage = null;
  const packed = await fetch("../engine.wasm.gz")
    .then((response) => (response.ok ? response.blob() : null))
    .catch(() => null);
  if (!packed) return end();
  try {
    const bytes = new Response(packed.stream().pipeThrough(new DecompressionStream("gzip")));
    const { instance } = await WebAssembly.instantiate(await bytes.arrayBuffer());
    const socket = Object.assign(new WebSocket(url), { binaryType: "arraybuffer", onclose: end });
    const timeout = setTimeout(end, CONNECT_TIMEOUT_MS);
    socket.onopen = () => {
      clearTimeout(timeout);
      run(/** @type {Engine} */ (/** @type {unknown} */ (instance.exports)), socket, hello);
    };
  } catch (error) {
    postMessage({ broken: String(error) });
  }
};

export {};
