// The text box, and what the piano and the buttons beside it do to the query.

import { finishEntry } from "./address.js";
import * as api from "./api.js";
import { byId, isTextBox, leaveFocus, notify } from "./dom.js";
import { longAgo, notesToChords, phraseToQuery } from "./phrase.js";
import { focusPiano, startPiano } from "./piano.js";
import { edited, shownQuery } from "./rhythm.js";
import { change, state, view, watch } from "./state.js";

/** Played notes continue a query of these words at once. Any other is shown to the server first. */
const PLAIN_NOTES = /^(\s*\[?([A-G][#b]?\d?|\?)\]?(:[\d/]+)?(?=\s|$))*\s*$/;
const FILE_RANGE = /(^|\s)(time|notes)\s*=\s*\S*/gi;
const input = byId("query");
/** Changes that need the server wait here, so that they happen in the order of the user's acts. */
let queue = Promise.resolve();
let waiting = 0;

function inTurn(work) {
  waiting++;
  queue = queue.then(work).catch((error) => notify(error.message, "wrong")).finally(() => waiting--);
}

/** On a touch screen, the box would bring up a keyboard that covers the piano. */
export function focusEntry({ arriving = false } = {}) {
  if (!matchMedia("(hover: none) and (pointer: coarse)").matches) input.focus({ preventScroll: true });
  else if (!arriving) focusPiano();
}

function addNote(note) {
  const { after, notes } = state.phrase ?? { after: state.q.trim(), notes: [] };
  const played = [...notes, note].sort((a, b) => a.onset - b.onset);
  change({ ...phraseToQuery({ after, notes: played }), task: null }, "playing");
}

/** Played notes go on from letter notes, and take the place of any other music. */
function onNote(note) {
  const continues = () => state.phrase || (!state.file && PLAIN_NOTES.test(state.q));
  if (!waiting && continues()) return addNote(note);
  inTurn(async () => {
    const { q, file } = state;
    if (continues() || (!file && (await api.preview(q).catch(() => ({}))).notation === "letters")) return addNote(note);
    const after = await api.withoutMusic(q);
    change({ ...phraseToQuery({ after, notes: [note] }), file: null, task: null }, "step");
  });
}

async function takeBack() {
  const { q, phrase } = state;
  if (phrase?.notes.length) {
    const { onset } = notesToChords(phrase.notes).at(-1);
    const notes = longAgo(phrase.notes.filter((note) => note.onset < onset));
    change(phraseToQuery({ ...phrase, notes }), "playing");
  } else {
    const shorter = await api.withoutLastNote(q);
    if (state.q === q) change({ q: shorter, phrase: null }, "typing");
  }
}

export function removeFile() {
  change({ file: null, task: null, q: state.q.replace(FILE_RANGE, "").trim() }, "step");
  focusEntry();
}

function draw(how) {
  const text = shownQuery();
  if (input.value !== text) {
    input.value = text;
    if (how === "playing") input.scrollLeft = input.scrollWidth;
  }
  input.placeholder = state.file ? "Narrow it: time=0:10..0:40" : "Notes or words: E D# E D# E, fur elise";
  byId("rhythm").checked = state.rhythm !== "off";
  if (!text && document.activeElement.matches("#undo")) focusEntry();
}

/** A key that nothing else wants goes to the box. */
function onKeyDown(event) {
  const { key, target } = event;
  if (view() !== "search" || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" && target === input) focusPiano();
  if (isTextBox(target) || !/^\S$/u.test(key)) return;
  if (key === "/") event.preventDefault();
  else if (byId("piano").contains(target)) return;
  input.focus();
  input.setSelectionRange(input.value.length, input.value.length);
}

export function startEntry() {
  const onUndo = () => inTurn(takeBack);
  startPiano({ onNote, onUndo });
  watch(() => [state.q, state.rhythm, state.file], draw);
  input.oninput = () => change({ ...edited(input.value), phrase: null }, "typing");
  byId("form").onsubmit = (event) => {
    event.preventDefault();
    finishEntry();
    change({ revision: state.revision + 1 }, "enter");
  };
  leaveFocus(byId("undo"));
  byId("undo").onclick = () => {
    if (!byId("card").contains(document.activeElement)) focusEntry();
    onUndo();
  };
  byId("clear").onclick = () => {
    change({ q: "", file: null, phrase: null, task: null }, "step");
    focusEntry();
  };
  byId("detach").onclick = removeFile;
  byId("rhythm").onchange = ({ target }) => change({ rhythm: target.checked ? "on" : "off" });
  addEventListener("keydown", onKeyDown);
}
