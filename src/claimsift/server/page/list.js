// The ranked list. Only one page of rows is drawn, however long the file is.

import { isDocked, openClaim, showClaim } from "./claim.js";
import { badge, byId, element, hundredths, percent, splitReason, whole } from "./text.js";

const PAGE = 25;
const MOVES = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity };
const table = byId("list");
const body = table.tBodies[0];

// `places` are the claims that match the search, and `current` is a position among them.
let claims, columns, places, current, referred;

function briefly(reasons) {
  const [first, ...others] = reasons.map((reason) => splitReason(reason)[0]);
  return element("div", "", element("b", "", first), ...others.map((fact) => ` · ${fact}`));
}

function columnsFor({ data, identifier }) {
  const figure = (name, format) => (place) => format(claims.figure(name, place));
  return [
    ["Rank", "rank number", (place) => whole(place + 1)],
    [identifier?.name ?? "Claim", "name", (place) => claims.name(place)],
    ["Refer", "verdict", (place) => (place < referred ? badge(true) : "")],
    data.probability
      ? ["Probability", "risk number", figure("probability", percent)]
      : ["Score", "risk number", figure("score", hundredths)],
    data.amount && ["Amount", "money amount number", figure("amount", whole)],
    data.saving && ["Saving", "money number", figure("saving", whole)],
    ["Reasons", "why", (place) => briefly(claims.reasons(place))],
  ].filter(Boolean);
}

function row(place) {
  const cells = columns.map(([, kind, content]) => element("td", kind, content(place)));
  const made = element("tr", place === referred - 1 ? "last-referred" : "", ...cells);
  made.dataset.place = place;
  made.tabIndex = place === places[current] ? 0 : -1;
  made.setAttribute("aria-selected", place === places[current]);
  return made;
}

function draw() {
  const first = current - (current % PAGE);
  const shown = places.slice(first, first + PAGE);
  body.replaceChildren(...shown.map(row));
  byId("shown").textContent = shown.length
    ? `${whole(first + 1)}–${whole(first + shown.length)} of ${whole(places.length)}`
    : "No claim matches";
  byId("previous").setAttribute("aria-disabled", first === 0);
  byId("next").setAttribute("aria-disabled", first + PAGE >= places.length);
  showClaim(claims, places[current], places[current] < referred);
}

const focusRow = () => body.querySelector('[tabindex="0"]')?.focus();

function moveTo(position) {
  current = Math.max(0, Math.min(position, places.length - 1));
  draw();
}

function turnPage(step) {
  const first = current - (current % PAGE) + step * PAGE;
  if (first >= 0 && first < places.length) moveTo(first);
}

export function setReferred(count) {
  referred = count;
  draw();
}

export function showList(scored) {
  claims = scored;
  columns = columnsFor(claims);
  table.tHead.replaceChildren(element("tr", "", ...columns.map(([name, kind]) => element("th", kind, name))));
  byId("search").value = "";
  [places, current] = [claims.matching(""), 0];
  setReferred(claims.data.referred);
}

body.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key in MOVES) {
    moveTo(current + MOVES[event.key]);
    focusRow();
  } else if (event.key === "Enter" || event.key === " ") openClaim(focusRow);
  else return;
  event.preventDefault();
});
body.addEventListener("click", (event) => {
  const clicked = event.target.closest("tr");
  if (!clicked) return;
  const position = current - (current % PAGE) + clicked.sectionRowIndex;
  if (position !== current) moveTo(position);
  focusRow();
  if (!isDocked()) openClaim(focusRow);
});
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
byId("search").addEventListener("input", (event) => {
  places = claims.matching(event.target.value);
  moveTo(0);
});
byId("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  focusRow();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input") || byId("results").hidden) return;
  event.preventDefault();
  byId("search").focus();
});
