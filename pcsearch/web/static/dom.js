// Making elements. Text only ever goes in as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** Say something under the piano. `tone` is "", "busy" or "wrong". */
export function notify(text = "", tone = "") {
  byId("notice").textContent = text;
  byId("notice").className = `notice ${tone}`;
}

/** Text that has not changed is left alone, so that a screen reader does not repeat it. */
export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

export const isTextBox = (node) => node.matches("select, textarea, input:not([type=checkbox], [type=radio], [type=range])");

/** A click on these leaves the focus where it was, so that the next key goes there too. */
export function leaveFocus(...controls) {
  for (const control of controls) control.addEventListener("mousedown", (event) => event.preventDefault());
}

/** A link to another site, if `address` is one. A field can hold anything. */
export const outsideLink = (address, text) =>
  /^https?:\/\/\S+$/.test(address) ? Object.assign(element("a", text), { href: address, target: "_blank", rel: "noreferrer" }) : null;
