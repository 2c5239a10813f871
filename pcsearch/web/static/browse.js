// The collection as a list with no end: its pieces, or the values of one field.

import { go, link } from "./address.js";
import * as api from "./api.js";
import { byId, element, say } from "./dom.js";
import { change, latest, state, view, watch } from "./state.js";
import { setTitle } from "./views.js";
import { KINDS, clock, counted, fieldToLabel, fieldToText, fileName } from "./words.js";

/** Browsing by this lists the pieces themselves. */
export const EVERY_PIECE = "title";
/** These differ from piece to piece, so they are no way to group pieces. */
const UNIQUE = ["id", "path", "title"];
const ORDERS = { title: "Title", path: "Folder and file", id: "Order of adding", seconds: "Length" };
const list = byId("rows");
const newList = latest();
/** The list on screen: what it is of, its `total`, and whether more of it is `coming`. */
let shown = {};

const showsValues = () => state.browse !== EVERY_PIECE && !state.value;
const sortField = () => state.sort.replace(/^-/, "") || "title";
const part = (name, text) => Object.assign(element("span", text), { className: name, dir: "auto" });

function pieceToRow({ id, title, path, metadata, seconds, source }) {
  const sorted = ORDERS[sortField()] || sortField() === "composer" ? "" : metadata[sortField()];
  const about = [metadata.composer, sorted, KINDS[metadata.kind], fileName(path)].map(fieldToText).filter(Boolean);
  return element("li", link({ piece: String(id) }, part("name", title), part("figure", clock(seconds - (source.start ?? 0))), part("about", about.join(" · "))));
}

const valueToText = (value) => (state.browse === "kind" && KINDS[value]) || value;

const valueToRow = ([value, count]) =>
  element("li", link({ browse: state.browse, value }, part("name", valueToText(value)), part("figure", counted(count, "piece"))));

async function fetchRows(start, signal) {
  const { browse, value, sort, q } = state;
  if (showsValues()) {
    const { total, values } = await api.counts({ field: browse, start }, signal);
    return { total, rows: values.map(valueToRow), noun: "value" };
  }
  const { total, pieces } = await api.browse({ q, field: value && browse, value, sort: sort || "title", start }, signal);
  return { total, rows: pieces.map(pieceToRow), noun: "piece" };
}

async function extend({ anew = false } = {}) {
  const mine = shown;
  if (mine.coming || view() !== "browse" || !(anew || list.children.length < mine.total)) return;
  mine.coming = true;
  try {
    const { total, rows, noun } = await fetchRows(anew ? 0 : list.children.length, mine.signal);
    mine.signal.throwIfAborted();
    list[anew ? "replaceChildren" : "append"](...rows);
    mine.total = total;
    say("browse-count", counted(total, noun) + (state.q ? ` that fit ${state.q}` : ""));
    dispatchEvent(new CustomEvent("listed"));
    // Observed anew, the end of the list reports if it is still in view.
    ending.unobserve(byId("rows-end"));
    ending.observe(byId("rows-end"));
  } catch (error) {
    if (!mine.signal.aborted) say("browse-count", error.message);
  }
  mine.coming = false;
}

const ending = new IntersectionObserver((changes) => changes.at(-1).isIntersecting && extend(), { rootMargin: "900px" });

/** A list that the user has gone into stays as it is while the store changes, and after Back. */
function draw() {
  if (view() !== "browse") return;
  const of = JSON.stringify([state.browse, state.value, state.sort, state.q, state.restarts]);
  const heading = valueToText(state.value) || (showsValues() ? `By ${fieldToLabel(state.browse).toLowerCase()}` : "All pieces");
  say("browse-title", heading);
  setTitle(heading);
  const entered = scrollY > innerHeight / 2 || list.contains(document.activeElement);
  if (of === shown.of && list.children.length && (entered || shown.revision === state.revision)) return extend();
  if (of !== shown.of) list.replaceChildren();
  shown = { of, revision: state.revision, signal: newList() };
  extend({ anew: true });
}

function drawControls() {
  const fields = state.fields.filter((field) => !UNIQUE.includes(field));
  const options = (first, chosen) => {
    const names = new Set([...Object.keys(first), ...fields, chosen]);
    return [...names].map((name) => new Option(first[name] ?? fieldToLabel(name), name, false, name === chosen));
  };
  byId("by").replaceChildren(...options({ [EVERY_PIECE]: "All pieces" }, state.browse));
  byId("sort").replaceChildren(...options(ORDERS, sortField()));
  byId("backwards").checked = state.sort.startsWith("-");
  byId("sorting").hidden = showsValues();
  byId("upward").replaceChildren(state.value && link({ browse: state.browse }, `Every ${fieldToLabel(state.browse).toLowerCase()}`));
}

export function startBrowse() {
  watch(() => [view(), state.browse, state.value, state.sort, state.q, state.revision], draw);
  watch(() => [state.browse, state.value, state.sort, String(state.fields)], drawControls);
  byId("by").onchange = ({ target }) => go({ browse: target.value });
  byId("sort").onchange = byId("backwards").onchange = () =>
    change({ sort: (byId("backwards").checked ? "-" : "") + byId("sort").value }, "step");
}
