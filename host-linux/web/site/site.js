// What is serving the page.

/**
 * @typedef {object} Site
 * @property {"server" | "launcher" | "cabinet" | "replay"} role
 * @property {string[]} tracks The built-in ones.
 * @property {boolean} has_wasm
 * @property {string | null} [room] Where everyone races who names no other.
 * @property {string | null} [host_for_friends] The server's address on its network.
 */

/**
 * Addresses are relative, so that the page also works under a proxy's prefix.
 * @type {(path: string) => URL}
 */
export const siteUrl = (path) => new URL(path, import.meta.url);

/** @type {(path: string) => Promise<any>} */
export async function fetchJson(path) {
  const response = await fetch(siteUrl(path));
  if (!response.ok) throw new Error(`the server answered ${response.status} for ${path}`);
  return response.json();
}

export const isOnThisMachine = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

/**
 * The link that brings a friend to `room`; null if no other machine can reach this page.
 * @type {(site: Site, room: string) => string | null}
 */
export function invitationTo({ role, host_for_friends: host }, room) {
  if (role !== "server" || (isOnThisMachine && !host)) return null;
  const link = siteUrl("../");
  if (isOnThisMachine && host) link.hostname = host.includes(":") ? `[${host}]` : host;
  link.hash = new URLSearchParams({ room }).toString();
  return link.href;
}
