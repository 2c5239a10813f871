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
