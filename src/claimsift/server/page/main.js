// Taking a file, telling what is wrong with it, and fetching its worklist and workbook.

import { capacity, showCapacity } from "./capacity.js";
import { Claims } from "./claims.js";
import { setReferred, showList } from "./list.js";
import { byId, counted, element, whole } from "./text.js";

const form = byId("reading-form");

// `scored` is the worklist on show, with the settings that it was read by.
let model, file, scored, underWay;

class Refusal extends Error {
  constructor({ message, hint, settings }) {
    super(message);
    Object.assign(this, { hint, settings });
  }
}

async function call(route, query, request) {
  // Not from the page's full address, which may hold a password that fetch refuses.
  const address = new URL(`${route}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const answer = await fetch(address, request);
  if (answer.ok) return answer;
  if (answer.headers.has("X-Model-SHA256")) throw new Refusal((await answer.json()).error);
  throw new Refusal({ message: `Something between this page and the server answered ${answer.status}.`, hint: "a proxy may limit the size of a file or the time to score it." });
}

function setStatus(text, busy = false) {
  byId("status").textContent = text;
  byId("status").classList.toggle("busy", busy);
}

// Each value that a hint proposes for the form gets a button that applies it.
function remedies(settings) {
  return settings.filter(({ value }) => value).map(({ name, label, value }) => {
    const button = element("button", "", `Read with ${label.toLowerCase()} ${value}`);
    button.addEventListener("click", () => {
      form.elements[name].value = value;
      score();
    });
    return button;
  });
}

function showError(error) {
  const lost = { message: "The server could not be reached.", hint: "check that it is running, and try again." };
  const { message, hint, settings = [] } = error instanceof Refusal ? error : lost;
  const lines = [element("strong", "", message), hint && `Hint: ${hint}`].filter(Boolean);
  byId("error").replaceChildren(...lines.map((line) => element("p", "", line)), ...remedies(settings));
  byId("error").hidden = false;
  setStatus("");
  if (settings.length) {
    byId("reading").open = true;
    (byId("error").querySelector("button") ?? form.elements[settings[0].name]).focus();
  }
}

// One piece of work at a time: a new file ends whatever was under way.
async function work(status, task) {
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  byId("error").hidden = true;
  setStatus(status, true);
  try {
    setStatus(await task(signal));
  } catch (error) {
    if (signal.aborted) return;
    showError(error);
    if (!(error instanceof Refusal)) console.error(error);
  }
}

function showNotices(notices) {
  const warnings = notices.filter((notice) => notice.severity !== "info").length;
  Object.assign(byId("notices"), { hidden: !notices.length, open: warnings > 0, className: warnings ? "warning" : "" });
  byId("notices-count").textContent = `${counted(notices.length, "notice")} about this file`;
  byId("notices-list").replaceChildren(
    ...notices.map(({ severity, code, message, hint, settings }) =>
      element("li", severity, element("code", "", code), ` ${message} `, element("span", "note", hint), " ", ...remedies(settings)),
    ),
  );
}

function showWorklist(data, query) {
  const claims = new Claims(data);
  scored = { claims, query };
  byId("subtitle").textContent = `${counted(claims.length, "claim")}, ranked by ${model.cutoff_on.replace("_", " ")}.`;
  showNotices(data.notices);
  showList(claims);
  showCapacity(claims, setReferred);
  byId("results").hidden = byId("download").hidden = false;
  byId("needed").hidden = true;
  byId("reading").open = false;
  byId("choose").className = "";
  byId("count").focus({ preventScroll: true });
}

function clearWorklist() {
  byId("results").hidden = byId("download").hidden = byId("notices").hidden = true;
  byId("needed").hidden = byId("read-again").disabled = false;
  document.body.classList.add("has-file");
  byId("title").textContent = file.name;
  byId("subtitle").textContent = "";
  byId("choose").textContent = "Choose another file";
}

async function copyOf(chosen) {
  const most = model.limits.file_bytes;
  if (chosen.size > most) {
    throw new Refusal({ message: `${chosen.name} is larger than ${whole(most / 2 ** 20)} MB, which is the limit.`, hint: "split it, or start the server with a higher --max-file." });
  }
  // The workbook must be of the claims on show, even if the file is saved again meanwhile.
  const content = await chosen.arrayBuffer().catch(() => {
    throw new Refusal({ message: `${chosen.name} could not be opened.`, hint: "choose a file, not a folder. If it has changed, choose it again." });
  });
  return new File([content], chosen.name);
}

function score() {
  const settings = [...new FormData(form)].filter(([, value]) => value);
  byId("reading-said").textContent = settings.map(([name, value]) => `· ${name.replace("_", " ")} ${value}`).join(" ");
  clearWorklist();
  return work("Reading and scoring the claims…", async (signal) => {
    await loadModel(signal);
    const copy = await copyOf(file);
    signal.throwIfAborted();
    file = copy;
    const query = { name: file.name, ...Object.fromEntries(settings) };
    const answer = await call("page/worklist", query, { method: "POST", body: file, signal });
    showWorklist(await answer.json(), query);
    return "";
  });
}

function take(files) {
  if (files.length > 1) return showError(new Refusal({ message: "That is several files.", hint: "drop one at a time." }));
  if (!files.length) return;
  // Settings that were needed for one file could misread the next.
  if (file) form.reset();
  [file] = files;
  score();
}

function download() {
  if (byId("status").classList.contains("busy")) return;
  const [count, { data }] = [capacity(), scored.claims];
  const query = { ...scored.query, ...(count === data.referred ? {} : { capacity: count }) };
  const name = `${file.name.replace(/(\.\w+)?(\.gz)?$/, "")}-worklist.xlsx`;
  work(`Writing the workbook, with ${counted(count, "claim")} referred…`, async (signal) => {
    const answer = await call("page/workbook", query, { method: "POST", body: file, signal });
    if (answer.headers.get("X-Model-SHA256") !== data.model_sha256) {
      throw new Refusal({ message: "The server has a new model since this file was scored.", hint: "choose the file again." });
    }
    const href = URL.createObjectURL(await answer.blob());
    Object.assign(element("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return `Downloaded ${name}, with ${counted(count, "claim")} referred.`;
  });
}

async function loadModel(signal) {
  model = await (await call("v1/model", {}, { signal })).json();
  byId("model").textContent = `Model ${model.model_sha256.slice(0, 12)}, trained on ${counted(model.rows, "claim")}`;
  byId("needed-columns").replaceChildren(...Object.keys(model.columns).map((name) => element("code", "", name)));
}

byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  take([...target.files]);
  target.value = "";
});
byId("download").addEventListener("click", download);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  score();
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") take([...event.dataTransfer.files]);
  });
}
loadModel().catch(showError);
