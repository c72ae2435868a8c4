// An arcade cabinet's display. The cabinet decides everything, and this draws what it says.

import { find, make, setText, show } from "../dom.js";
import { sentence } from "../format.js";

/** @import { Cabinet } from "../messages.js" */

/** @type {(cabinet: Cabinet) => string} */
function creditLine({ free_play: isFree, credits, coins, coins_per_credit: price }) {
  if (isFree) return "Free play";
  return `${credits === 1 ? "Credit" : "Credits"} ${credits}${price > 1 ? `  ${coins}/${price}` : ""}`;
}

/** @param {Cabinet} cabinet */
export function showCabinet(cabinet) {
  const { mode, prompt, seat, linked, starts_in_s: startsInS, notices, menu } = cabinet;
  document.body.dataset.mode = mode;
  show(find("#cabinet"), true);
  show(find("#marquee"), ["offline", "attract", "joining"].includes(mode));
  setText(find("#prompt"), prompt ?? "");
  setText(find("#starts-in"), typeof startsInS === "number" ? String(Math.ceil(startsInS)) : "");
  setText(find("#credits"), creditLine(cabinet));
  setText(find("#seat"), [seat && `Seat ${seat}`, linked && "Linked"].filter(Boolean).join(" · "));
  find("#faults").replaceChildren(...notices.map(({ text }) => make("p", "", sentence(text))));

  show(find("#test-menu"), menu !== null);
  if (!menu) return;
  setText(find("#test-menu h1"), menu.title);
  setText(find("#test-menu p"), menu.hint ?? "");
  const rows = menu.rows.map(({ label, value }, at) =>
    make("li", at === menu.selected ? "selected" : "", make("span", "", label), make("b", "", value ?? "")),
  );
  find("#test-menu ul").replaceChildren(...rows);
  rows[menu.selected ?? 0]?.scrollIntoView({ block: "nearest" });
}
