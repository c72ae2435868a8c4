// Runs the wasm build of the runner: node run-wasm.mjs RUNNER.wasm [REPLAY]

/* global WebAssembly */

import { readFileSync, writeSync } from "node:fs";
import process from "node:process";

const [file, replayFile] = process.argv.slice(2);
const replay = replayFile ? readFileSync(replayFile) : new Uint8Array();

/** @returns {Uint8Array} The runner's memory, which moves when it grows. */
const memory = () => new Uint8Array(instance.exports.memory.buffer);

const host = {
  /** @param {number} at @param {number} length */
  print: (at, length) => void writeSync(1, memory().subarray(at, at + length)),
  /** @param {number} code */
  exit: (code) => process.exit(code),
  replay_length: () => replay.length,
  /** @param {number} to */
  copy_replay: (to) => memory().set(replay, to),
};
const { instance } = await WebAssembly.instantiate(readFileSync(file), { host });
instance.exports.main(0, 0);
