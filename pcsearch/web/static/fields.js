// A piece's fields, and correcting them where the server allows it.

import { link } from "./address.js";
import * as api from "./api.js";
import { askServer } from "./connection.js";
import { byId, element, outsideLink, say } from "./dom.js";
import { change, state, watch } from "./state.js";
import { KINDS, fieldToLabel } from "./words.js";

/** The page shows these in other ways. */
const ELSEWHERE = ["title", "tracks"];
const form = byId("editor");

function valueToNode(field, value) {
  const text = String(value);
  return outsideLink(text, text) ?? link({ browse: field, value: text }, (field === "kind" && KINDS[text]) || text);
}

function showFields() {
  const fields = Object.entries(state.shown?.piece.metadata ?? {}).filter(([field]) => !ELSEWHERE.includes(field));
  byId("fields").replaceChildren(...fields.map(([field, value]) =>
    element("div", element("dt", fieldToLabel(field)), ...[value].flat().map((one) => element("dd", valueToNode(field, one))))));
}

function setEditing(on) {
  form.hidden = !on;
  byId("fields").hidden = on;
  byId("correct").hidden = on || !state.status?.writable;
}

function openEditor() {
  const fields = { title: "", composer: "", ...state.shown.piece.metadata };
  byId("inputs").replaceChildren(...Object.entries(fields).map(([field, value]) => {
    const several = Array.isArray(value);
    const text = several ? value.join("\n") : String(value ?? "");
    const input = element(several || text.includes("\n") ? "textarea" : "input");
    Object.assign(input, { defaultValue: text, required: field === "title", dir: "auto" });
    Object.assign(input.dataset, { field }, several && { several });
    return element("label", fieldToLabel(field), input);
  }));
  form.reset();
  setEditing(true);
  form.querySelector("input").focus();
}

/** Only what the user has changed is sent, since a corrected field no longer follows its file. */
function changedFields() {
  const changed = [...form.querySelectorAll("[data-field]")].filter((input) => input.value !== input.defaultValue);
  const fields = Object.fromEntries(changed.map(({ value, dataset }) =>
    [dataset.field, value.trim() && dataset.several ? value.split("\n").filter((line) => line.trim()) : value.trim() || null]));
  const [name, value] = [byId("new-field").value.trim(), byId("new-value").value.trim()];
  return name || value ? { ...fields, [name]: value } : fields;
}

/** `request` gives the piece as it is afterwards. Returns whether that went well. */
export async function correct(request, done = "Saved.") {
  const { wanted } = state.shown;
  try {
    const piece = await request;
    if (state.shown?.wanted !== wanted) return false;
    change({ shown: { ...state.shown, piece } });
    say("saved", done);
    byId("unsave").hidden = done !== "Saved.";
    askServer();
    return true;
  } catch (error) {
    say("saved", error.message);
    return false;
  }
}

function closeEditor() {
  setEditing(false);
  byId("correct").focus();
}

export function startFields() {
  watch(() => [JSON.stringify(state.shown?.piece.metadata)], showFields);
  watch(() => [state.shown?.wanted, state.status?.writable], () => {
    setEditing(false);
    say("saved", "");
    byId("unsave").hidden = true;
  });
  byId("correct").onclick = openEditor;
  byId("cancel").onclick = closeEditor;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const fields = changedFields();
    if (!Object.keys(fields).length || (await correct(api.edit(state.piece, fields)))) closeEditor();
  };
  byId("unsave").onclick = async () => {
    if (await correct(api.undo(state.piece), "Undone.")) closeEditor();
  };
}
