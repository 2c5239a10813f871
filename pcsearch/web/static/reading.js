// Music that takes a while to arrive: a file that the server reads, or singing.

import * as api from "./api.js";
import { byId, notify } from "./dom.js";
import { longAgo, phraseToQuery } from "./phrase.js";
import * as player from "./player.js";
import { PLACE, change, state, view, watch } from "./state.js";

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
  change({ q: after, file: { name: name ?? "From the microphone", notes }, phrase: null }, how);
}

/** Singing is searched for as it was heard. Written down, it is rounded, but can be corrected. */
async function writeDown() {
  const { pitch, onset } = state.file.notes;
  const notes = longAgo(pitch.slice(0, WRITTEN_NOTES).map((own, k) => ({ pitch: own, onset: onset[k] })));
  change({ ...phraseToQuery({ after: await api.withoutMusic(state.q), notes }), file: null, task: null }, "step");
}

export function startReading() {
  let task = null;
  byId("write").onclick = writeDown;
  watch(() => [state.task], () => {
    task?.abort();
    notify(task?.name && !task.arrived ? `Stopped reading ${task.name}.` : "");
    task = state.task;
  });
}
