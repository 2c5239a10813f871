// Holds the query, and joins the ways of entering one to the search.

import { readAddress, writeAddress } from "./address.js";
import * as api from "./api.js";
import { byId, element, notify } from "./dom.js";
import { startFiles } from "./files.js";
import { startMicrophone } from "./microphone.js";
import { startMidi } from "./midi.js";
import { filters, narrowing, setNarrowing, startNarrowing } from "./narrowing.js";
import { notesToChords, notesToText } from "./phrase.js";
import { startPiano } from "./piano.js";
import * as player from "./player.js";
import { search } from "./searching.js";
import { showQuery } from "./stave.js";
import { counted } from "./words.js";

/** A sung line up to this long is written out, so that it can be corrected. */
const WRITTEN_NOTES = 120;
/** Music that played notes cannot continue. */
const OTHER_MUSIC = /(^|\s)(like|file|abc|pae|solfege|degrees|intervals|contour):/i;
const LAST_WORD = /(\[[^[]*\]\S*|[^\s"“„«]*["“„«][^"“”„«»]*["“”»]|\S+:['‘][^'‘’]*['’]|\S+)$/;
const input = byId("query");
let collection = {};
/** The `name` and `notes` of the file that is searched with. */
let file = null;
/** The notes played since the text was last typed in, and the text that they follow. */
let phrase = null;
/** Ends a reading or a recording that is under way. */
let reading = null;

const hitHandlers = {
  onLike: (text) => {
    replace(text);
    scrollTo({ top: 0 });
  },
  onComposer: (composer) => {
    setNarrowing({ ...narrowing(), composer });
    update({ fresh: true });
  },
};

function update({ fresh = false, typing = false } = {}) {
  const text = input.value;
  search({ text, filters: filters(), notes: file?.notes, typing, pieces: collection.pieces }, hitHandlers);
  showQuery(text, file);
  writeAddress({ q: text, ...narrowing() }, file, fresh);
  input.placeholder = file ? "Narrow it: time=0:10..0:40" : "Type notes: E D# E D# E B D C A";
  document.title = [file?.name ?? text.trim().slice(0, 60), "pcsearch"].filter(Boolean).join(" · ");
}

function stopReading() {
  reading?.abort();
  if (reading) notify();
  reading = null;
}

function replace(text, { attached = null, fresh = true } = {}) {
  stopReading();
  [input.value, file, phrase] = [text, attached, null];
  update({ fresh });
}

function writePhrase(fresh = false) {
  input.value = [phrase.after, notesToText(phrase.notes, byId("rhythm").checked)].filter(Boolean).join(" ");
  update({ fresh });
  input.scrollLeft = input.scrollWidth;
}

/** Played notes take the place of other music at once. The typed filters follow. */
async function startPhraseAnew() {
  const mine = (phrase = { after: "", notes: [] });
  mine.after = await api.withoutMusic(input.value).catch(() => "");
  if (mine.after && phrase === mine) writePhrase();
}

function onNote(note) {
  stopReading();
  const anew = !phrase && (Boolean(file) || OTHER_MUSIC.test(input.value));
  file = null;
  if (anew) startPhraseAnew();
  phrase ??= { after: input.value.trim(), notes: [] };
  phrase.notes.push(note);
  writePhrase(anew);
}

function onUndo() {
  stopReading();
  if (!phrase?.notes.length) {
    const text = input.value.trimEnd().replace(LAST_WORD, "");
    return replace(text.trimEnd(), { attached: file, fresh: false });
  }
  const { onset } = notesToChords(phrase.notes).at(-1);
  phrase.notes = phrase.notes.filter((note) => note.onset < onset);
  writePhrase();
}

function begin() {
  player.stop();
  stopReading();
  reading = Object.assign(new AbortController(), { fresh: true });
  return reading.signal;
}

/** The notes of a file, which has a name, or of singing. The typed filters stay. */
async function onNotes(signal, notes, name) {
  const after = await api.withoutMusic(input.value, signal);
  signal.throwIfAborted();
  const { fresh } = reading;
  reading.fresh = false;
  // Onsets are moved to the far past, so that the time until a played note is unknown.
  const line = notes.pitch.map((pitch, k) => ({ pitch, onset: notes.onset[k] - 1e6 }));
  if (!name && line.length <= WRITTEN_NOTES && notesToChords(line).length === line.length) {
    [file, phrase] = [null, { after, notes: line }];
    writePhrase(fresh);
  } else {
    [input.value, file, phrase] = [after, { name: name ?? "From the microphone", notes }, null];
    update({ fresh });
  }
}

function restore() {
  const address = readAddress();
  setNarrowing(address);
  replace(address.q ?? "", { attached: address.file, fresh: false });
}

function showCollection(info) {
  collection = info;
  byId("collection").textContent = `${counted(info.pieces, "piece")} · ${counted(info.notes, "note")}`;
  byId("composer").hidden = !info.fields.includes("composer");
  byId("examples").replaceChildren(...info.examples.map(({ query, about }) => {
    const link = element("a", about, element("code", query));
    link.href = `/?${new URLSearchParams({ q: query })}`;
    return element("li", link);
  }));
  if (!info.pieces) update();
}

input.oninput = () => {
  stopReading();
  phrase = null;
  update({ typing: true });
};
byId("form").onsubmit = (event) => {
  event.preventDefault();
  update();
};
byId("undo").onclick = onUndo;
byId("clear").onclick = byId("detach").onclick = () => replace("");
byId("rhythm").onchange = () => phrase && writePhrase();
addEventListener("popstate", restore);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    player.stop();
    if (event.target === input) byId("piano").querySelector("[tabindex='0']").focus();
  } else if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    input.focus();
  }
});

startPiano({ onNote, onUndo });
startMidi();
startMicrophone({ begin, onNotes });
startFiles({ begin, onNotes, mostBytes: () => collection.upload_bytes });
startNarrowing(() => update({ fresh: true }));
restore();
api.info().then(showCollection, (error) => notify(error.message, "wrong"));
