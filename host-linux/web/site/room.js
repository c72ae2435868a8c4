// All that the page knows of its room, and all that it asks of it.

import { Link } from "./engine/link.js";
import { preferences } from "./storage.js";

/** @import { Entrant, Fault, GhostChoice, Message, OpenReplay, Race, Results } from "./messages.js" */
/** @import { Cabinet, Roster, Runner, Status, Track } from "./messages.js" */
/** @import { Site } from "./site.js" */

export const FULL_GRID_BOTS = 7;

export class Room {
  /** @type {Status} */
  status = { state: "reconnecting" };
  /** @type {string | null} The room that the page is in. */
  code = null;
  /** @type {Roster | null} */
  roster = null;
  /** @type {Race | null} */
  race = null;
  /** @type {Track | null} */
  track = null;
  /** @type {(Results & {race: Race}) | null} Until the player has done with them. */
  results = null;
  /** @type {OpenReplay | null} */
  replay = null;
  /** @type {GhostChoice | null} */
  ghost = null;
  /** @type {Cabinet | null} */
  cabinet = null;
  /** @type {{code: string, isReady: boolean, password?: string} | null} A `join` that has no answer yet. */
  #wish = null;
  /** @type {string | undefined} */
  #password;
  #isSettingUp = false;
  /** @type {((message: Message) => void)[]} */
  #listeners = [];

  /** @param {Site} site */
  constructor(site) {
    this.site = site;
    this.link = new Link(site, (message) => this.#hear(message));
    this.link.identity.name = preferences.name;
  }

  /** @param {(message: Message) => void} listener Called after this has taken the message in. */
  listen(listener) {
    this.#listeners.push(listener);
  }

  get isHost() {
    return this.roster !== null && this.roster.host === this.status.session;
  }

  get isJoining() {
    return this.#wish !== null;
  }

  /** From the grid to the flag. */
  get isRacing() {
    return this.race?.phase === "countdown" || this.race?.phase === "racing";
  }

  /** @returns {{cars: Runner[], laps: number, hz: number, you?: number | null} | null} What states are now of. */
  get running() {
    const { replay, race } = this;
    return (
      replay ??
      (this.isRacing && race?.settings ? { ...race.settings, cars: race.cars, you: race.you } : null)
    );
  }

  /** @returns {Entrant | undefined} */
  get ownCar() {
    return this.race?.cars.find(({ id }) => id === this.race?.you);
  }

  /** @type {(code: string, options: {isReady: boolean, password?: string}) => void} */
  join(code, options) {
    this.#wish = { code, ...options };
    // A name is given only when connecting.
    if (this.site.role === "server" && this.link.identity.name !== preferences.name) {
      this.link.identity.name = preferences.name;
      this.link.open();
    } else if (this.status.state !== "reconnecting") {
      this.#askToJoin();
    }
  }

  /** It takes effect at once, so that a player can also leave a server that has gone. */
  leave() {
    this.link.send({ type: "leave" });
    this.link.remember({ room: null, ticket: undefined });
    this.#hear({ type: "left", room: this.code ?? "", data: { reason: "leave" } });
  }

  /** @param {boolean} ready */
  setReady(ready) {
    this.link.send({ type: "ready", data: { ready } });
  }

  /** @param {object} change Keys of `setup`. The others stay as they are. */
  setUp(change) {
    const { laps, car, bots = FULL_GRID_BOTS, hz, min_players } = this.race?.settings ?? {};
    const kept = { laps, car: car === "custom" ? undefined : car, bots, hz, min_players };
    this.link.send({ type: "setup", data: { ...kept, time_trial: this.ghost?.time_trial, ...change } });
  }

  dismissResults() {
    this.results = null;
  }

  #askToJoin() {
    if (!this.#wish) return;
    this.link.send({
      type: "join",
      room: this.#wish.code,
      data: { mode: "race", password: this.#wish.password },
    });
  }

  /** @param {Message} message */
  #hear(message) {
    // Another member can send any type, but only the relay and the referee an error.
    if (message.from && message.type !== "chat" && message.type !== "error") return;
    if (message.type === "status") this.#hearStatus(message.data);
    else if (message.type === "roster") this.#hearRoster(message.room, message.data);
    else if (message.type === "left") this.#forget();
    else if (message.type === "error") this.#hearFault(message.data);
    else if (message.type === "track") this.track = message.data;
    else if (message.type === "race") this.race = message.data;
    else if (message.type === "replay") this.replay = message.data.state === "open" ? message.data : null;
    else if (message.type === "ghost") this.ghost = message.data;
    else if (message.type === "cabinet") this.cabinet = message.data;
    else if (message.type === "event" && message.data.name === "E_FINISH" && this.race && !this.replay) {
      this.results = { ...message.data, race: this.race };
    }
    if (this.isRacing) this.results = null;
    // A room that has no race is of no use to anyone, so its host's page sets one up.
    const needsRace = this.race?.phase === "idle" && this.isHost && this.site.role !== "cabinet";
    if (needsRace && !this.#isSettingUp) this.setUp({});
    this.#isSettingUp = needsRace;
    for (const listener of this.#listeners) listener(message);
  }

  /** @param {Status} status */
  #hearStatus(status) {
    this.status = status;
    // A new engine has no replay open, and an old one says so again.
    if (status.state === "reconnecting") return void (this.replay = null);
    const lost = status.state === "lobby" && this.link.seat.room;
    if (lost && !this.#wish && this.link.seat.relay) {
      // Among several nodes, the others may not know yet that the room's has gone.
      const message = "the server that held the room is gone, or no longer had your place";
      this.#hear({ type: "error", data: { code: "place_lost", message } });
    } else if (lost && !this.#wish) {
      const message = `the server no longer had your place, so you have joined room ${lost} afresh`;
      this.#hear({ type: "error", data: { code: "place_lost", message } });
      this.#wish = { code: lost, isReady: false, password: this.#password };
    }
    if (status.state === "lobby") this.#forget();
    this.#askToJoin();
  }

  /** @type {(code: string, roster: Roster) => void} */
  #hearRoster(code, roster) {
    [this.code, this.roster] = [code, roster];
    this.link.remember({ room: code });
    if (this.#wish?.code !== code) return;
    if (this.#wish.isReady) this.setReady(true);
    [this.#password, this.#wish] = [this.#wish.password, null];
  }

  /** @param {Fault} fault */
  #hearFault({ code, about }) {
    if (about === "join") this.#wish = null;
    if (code !== "refused" && code !== "replaced") return;
    this.status = { state: "reconnecting" };
    this.link.remember({ ticket: undefined });
    this.#forget();
  }

  #forget() {
    this.code = this.roster = this.race = this.track = this.results = this.replay = this.ghost = null;
    this.link.remember({ room: null });
  }
}
