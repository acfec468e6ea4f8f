// Elements and figures. Text goes in as text nodes only, so a cell can never become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function formatter(digits, settings = {}) {
  const format = new Intl.NumberFormat("en", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay: "negative",
    ...settings,
  });
  return (value) => (value == null ? "–" : format.format(value).replace("-", "−"));
}

export const whole = formatter(0);
export const tenths = formatter(1);
export const hundredths = formatter(2);
export const signed = formatter(2, { signDisplay: "exceptZero" });
export const percent = formatter(1, { style: "percent" });

// A reason as its fact, and the evidence in brackets after it.
export function splitReason(reason) {
  const at = reason.search(/ \([^()]*\)$/);
  return at < 0 ? [reason, ""] : [reason.slice(0, at), reason.slice(at)];
}

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const noticeItem = ({ severity, code, message, hint }, ...more) =>
  element("li", severity, element("code", "", code), ` ${message} `, element("span", "note", hint), " ", ...more);

// Return a rule's name as a tag. `action` is blank if it is not known.
export function ruleTag({ name, action }) {
  const tag = element("span", `fired ${action}`, name);
  if (action) tag.title = `A rule to ${action}`;
  return tag;
}

export const badge = (refer) => element("span", refer ? "badge refer" : "badge", refer ? "Refer" : "Not referred");
