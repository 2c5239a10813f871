// Music that takes a while to arrive: a file that the server reads, or singing.

import * as api from "./api.js";
import { notify } from "./dom.js";
import { longAgo, notesToChords, phraseToQuery } from "./phrase.js";
import * as player from "./player.js";
import { PLACE, change, state, view, watch } from "./state.js";

/** A sung line up to this long is written out, so that it can be corrected. */
const WRITTEN_NOTES = 120;

/** Gives a signal that aborts when other music takes this one's place. Typing does not. */
export function begin(name) {
  player.stop();
  const task = Object.assign(new AbortController(), { name, arrived: false });
  change(view() === "search" ? { task } : { ...PLACE, task }, "step");
  return task.signal;
}

/** The notes of a file, which has a name, or of singing so far. The typed filters stay. */
export async function onNotes(signal, notes, name) {
  let typed, after;
  do after = await api.withoutMusic((typed = state.q), signal);
  while (typed !== state.q);
  signal.throwIfAborted();
  const how = state.task.arrived ? "" : "step";
  state.task.arrived = true;
  const line = longAgo(notes.pitch.map((pitch, k) => ({ pitch, onset: notes.onset[k] })));
  if (!name && line.length <= WRITTEN_NOTES && notesToChords(line).length === line.length) {
    change({ ...phraseToQuery({ after, notes: line }), file: null }, how);
  } else {
    change({ q: after, file: { name: name ?? "From the microphone", notes }, phrase: null }, how);
  }
}

export function startReading() {
  let task = null;
  watch(() => [state.task], () => {
    task?.abort();
    notify(task?.name && !task.arrived ? `Stopped reading ${task.name}.` : "");
    task = state.task;
  });
}
