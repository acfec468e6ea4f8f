// A claim's group of linked claims: a picture, and a numbered key.

import { byId, counted, element, whole } from "./text.js";

const [WIDTH, ROW, LONGEST_LABEL] = [400, 26, 14];
// From left to right: the claim, what it shares, those that share it, and each further step.
const [CLAIM, VALUES, DIRECT, STEP] = [42, 160, 270, 38];
// The search for a group stops at this size, so a large one may have more members.
const LARGE_GROUP = 30;
const inWords = (names) => new Intl.ListFormat("en-GB").format(names);

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const line = (from, to) => shape("path", { d: `M${from.x} ${from.y}C${(from.x + to.x) / 2} ${from.y} ${(from.x + to.x) / 2} ${to.y} ${to.x} ${to.y}` });
const label = ({ x, y }, text) => shape("text", { x, y }, text);

function pill(point, text, kind) {
  const shown = text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text;
  const width = 14 + 6.5 * shown.length;
  const box = shape("rect", { x: point.x - width / 2, y: point.y - 10, width, height: 20, rx: 10 });
  return shape("g", { class: kind }, box, label(point, shown));
}

// Each claim is followed by those that are reached through it, so that lines seldom cross.
function inOrder(ties, through = -1, step = 0) {
  const next = ties.filter((tie) => tie.through === through).sort((a, b) => a.shared.join().localeCompare(b.shared.join()));
  return next.flatMap((tie) => [{ ...tie, step }, ...inOrder(ties, tie.claim, step + 1)]);
}

function picture(ties) {
  const names = [...new Set(ties.flatMap((tie) => (tie.step ? [] : tie.shared)))];
  const height = ROW * Math.max(ties.length, names.length);
  const at = (x, index, count) => ({ x, y: (height * (index + 0.5)) / count });
  const centre = at(CLAIM, 0, 1);
  const values = new Map(names.map((name, index) => [name, at(VALUES, index, names.length)]));
  const points = new Map(ties.map((tie, index) => [tie.claim, at(DIRECT + STEP * tie.step, index, ties.length)]));
  const edges = ties.flatMap((tie) =>
    (tie.through < 0 ? tie.shared.map((name) => values.get(name)) : [points.get(tie.through)]).map((from) => line(from, points.get(tie.claim))),
  );
  const node = (tie, index) => {
    const { x, y } = points.get(tie.claim);
    const mark = tie.fraud ? shape("rect", { x: x - 10, y: y - 10, width: 20, height: 20 }) : shape("circle", { cx: x, cy: y, r: 10 });
    const drawn = shape("g", { class: tie.fraud ? "fraud" : "other" }, shape("title", {}, tie.name), mark, label({ x, y }, String(index + 1)));
    return tie.href ? shape("a", { href: tie.href, "aria-label": `Claim ${tie.name}` }, drawn) : drawn;
  };
  return shape(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${height}`, role: ties.some((tie) => tie.href) ? "group" : "img", "aria-label": "The linked claims, as listed below" },
    ...[...values.values()].map((point) => line(centre, point)),
    ...edges,
    ...[...values].map(([name, point]) => pill(point, name, "value")),
    pill(centre, "This claim", "centre"),
    ...ties.map(node),
  );
}

function keyItem(tie, ties) {
  const [shared, number] = [inWords(tie.shared), ties.findIndex(({ claim }) => claim === tie.through) + 1];
  const link = tie.through < 0 ? `shares this claim’s ${shared}` : `same ${shared} as no. ${number}`;
  const facts = [tie.time !== tie.name && tie.time, link].filter(Boolean).join(", ");
  const name = tie.href ? Object.assign(element("a", "", tie.name), { href: tie.href }) : tie.name;
  return element("li", "", element("b", "", name), " ", tie.fraud ? element("span", "confirmed", "confirmed fraud") : "", " ", element("span", "note", facts));
}

// A tie may have an `href`, the address of its claim.
export function showGroup({ count, ties, noun = "other claim" }) {
  byId("claim-group").hidden = !count;
  if (!count) return;
  const ordered = inOrder(ties);
  const shown = count > ordered.length ? ` The nearest ${whole(ordered.length)} are shown.` : "";
  byId("group-count").textContent = `Linked to ${count >= LARGE_GROUP ? "at least " : ""}${counted(count, noun)}. A red square is a confirmed fraud.${shown}`;
  byId("group-picture").replaceChildren(picture(ordered));
  byId("group-key").replaceChildren(...ordered.map((tie) => keyItem(tie, ordered)));
}
