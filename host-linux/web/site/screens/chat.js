// Chat, which is a type of the page's own that the relay forwards like any other.

import { field, find, make, onSubmit } from "../dom.js";
import { toast } from "./notices.js";

/** @import { Room } from "../room.js" */

const MAX_LINES = 100;
const MAX_CHARACTERS = 200;

/** @param {HTMLElement} line */
function append(line) {
  const log = find("#log");
  log.append(line);
  if (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
  log.scrollTop = log.scrollHeight;
}

/** @param {Room} room */
export function setUpChat(room) {
  /** @type {(session: string | undefined, text: string) => void} */
  function say(session, text) {
    const name = room.roster?.members.find((member) => member.session === session)?.name ?? "";
    append(make("p", "", make("bdi", "name", name), " ", make("bdi", "", text)));
    if (find("#lobby").hidden) toast(`${name}: ${text}`);
  }

  onSubmit("#chat", () => {
    const text = field("#line").value.trim();
    if (!text || room.status.state !== "room") return;
    room.link.send({ type: "chat", data: { text } });
    say(room.status.session, text);
    field("#line").value = "";
  });

  room.listen((message) => {
    if (room.site.role === "cabinet") return;
    if (message.type === "left") find("#log").replaceChildren();
    if (message.type === "chat" && typeof message.data?.text === "string") {
      say(message.from, message.data.text.slice(0, MAX_CHARACTERS));
    }
    if (message.type === "event" && message.data.name === "E_JOIN_ROOM") {
      append(make("p", "aside", make("bdi", "", message.data.player), " joined"));
    }
  });
}
