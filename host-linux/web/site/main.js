// The page: a game like any other, which sends inputs and draws states. docs/playing.md is its manual.
//
// `engine/` reaches the client, `room.js` holds what it says, `stage.js` draws that with `race/` and
// `draw/`, `screens/` are the menus and the HUD, and `controls/` is the driver.

import { Driver } from "./controls/driver.js";
import { find, show } from "./dom.js";
import { Room } from "./room.js";
import { setUpChat } from "./screens/chat.js";
import { Home } from "./screens/home.js";
import { Hud } from "./screens/hud.js";
import { Lobby } from "./screens/lobby.js";
import { NetworkPanel } from "./screens/network.js";
import { showBanner, watchForTrouble } from "./screens/notices.js";
import { setUpOptions } from "./screens/options.js";
import { ResultsScreen } from "./screens/results.js";
import { fetchJson } from "./site.js";
import { Sound } from "./sound.js";
import { Stage } from "./stage.js";

/** @import { Site } from "./site.js" */

/** A frame after a pause moves the effects and the camera no further than this. */
const LONGEST_FRAME_S = 0.25;

/** @type {(room: Room) => "home" | "lobby" | "race" | "results"} */
function screenOf({ code, race, results, isRacing }) {
  if (code === null || !race) return "home";
  return isRacing ? "race" : results ? "results" : "lobby";
}

/** @param {Site} site */
function start(site) {
  const [room, sound] = [new Room(site), new Sound()];
  const stage = new Stage(room, sound);
  const isDriving = () => room.isRacing && room.ownCar !== undefined && room.status.state === "room";
  const driver = new Driver(isDriving, (input) => room.link.send({ type: "input", input }));
  const [hud, network] = [new Hud(room, stage), new NetworkPanel(room, stage)];
  const menus = {
    home: new Home(room, stage, refresh),
    lobby: new Lobby(room),
    results: new ResultsScreen(room, refresh),
  };
  setUpChat(room);
  setUpOptions(room, sound, driver.tilt);
  watchForTrouble(room);

  function refresh() {
    const screen = screenOf(room);
    const isNew = document.body.dataset.screen !== screen;
    document.body.dataset.screen = screen;
    for (const name of ["home", "lobby", "race", "results"]) show(find(`#${name}`), name === screen);
    document.body.classList.toggle("driving", isDriving());
    if (screen !== "race") menus[screen].refresh();
    if (isNew && screen !== "race") find(`#${screen} .primary`).focus({ preventScroll: true });
  }

  room.listen(({ type }) => {
    if (type === "status") driver.forget();
    if (type !== "state" && type !== "network") refresh();
  });

  let lastMs = performance.now();
  /** @param {number} nowMs */
  function frame(nowMs) {
    requestAnimationFrame(frame);
    const elapsedS = Math.min(Math.max(nowMs - lastMs, 0) / 1000, LONGEST_FRAME_S);
    lastMs = nowMs;
    driver.poll();
    stage.draw(nowMs, elapsedS, driver.input.throttle);
    hud.draw(nowMs);
    network.draw(nowMs);
  }

  document.body.dataset.role = site.role;
  refresh();
  room.link.open();
  requestAnimationFrame(frame);
}

fetchJson("site").then(start, () => {
  showBanner("The server is not answering.", { label: "Try again", act: () => location.reload() });
});
