// Plays one piece at a time from a given second: its recording, or else its notes.

import * as api from "./api.js";
import { state, view, watch } from "./state.js";
import { audioContext, strike } from "./synth.js";

const FETCH_SECONDS = 20;
const AHEAD_SECONDS = 1.5;
/** These have no exact map of their times, so browsers seek in them by a guess that can be seconds out. */
const INEXACT = /\.(mp[23]|aac)$/i;
const audio = document.body.appendChild(new Audio());
let current = null;

const wait = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Resolves when the recording ends, and rejects if the browser cannot play it. */
function playRecording(address, start, session) {
  return new Promise((resolve, reject) => {
    session.signal.throwIfAborted();
    session.signal.addEventListener("abort", resolve);
    audio.src = address;
    audio.currentTime = start;
    audio.onended = resolve;
    audio.onerror = reject;
    audio.play().catch(reject);
    session.now = () => audio.currentTime;
  });
}

async function playNotes(id, start, session) {
  const { signal } = session;
  const context = audioContext();
  let notes = await api.passage(id, start, start + FETCH_SECONDS, signal);
  const origin = context.currentTime + 0.08 - start;
  let ringing = [];
  session.now = () => Math.max(start, context.currentTime - origin);
  signal.addEventListener("abort", () => ringing.forEach(({ damp }) => damp()));
  const until = async (seconds) => {
    while (session.now() < seconds && !signal.aborted) await wait(0.05);
    signal.throwIfAborted();
  };
  for (let from = start; from < notes.seconds; from = notes.end) {
    if (from > start) notes = await api.passage(id, from, from + FETCH_SECONDS, signal);
    for (const [k, onset] of notes.onset.entries()) {
      if (onset < from) continue;
      await until(onset - AHEAD_SECONDS);
      const end = onset + Math.max(notes.duration[k], 0.08);
      const damp = strike(notes.pitch[k], notes.velocity[k], origin + onset);
      damp(origin + end);
      ringing = [...ringing.filter((note) => note.end > session.now()), { damp, end }];
    }
  }
  await until(notes.seconds);
}

async function playPiece(hit, start, session, onTrouble) {
  if (hit.metadata.kind === "audio") {
    for (const decoded of start && INEXACT.test(hit.path) ? [true, false] : [false, true]) {
      try {
        return await playRecording(api.audioAddress(hit.id, decoded), start, session);
      } catch {
        session.signal.throwIfAborted();
      }
    }
    await api.passage(hit.id, 0, 0, session.signal); // throws if the server is to blame
    onTrouble("The recording cannot be opened, so these are its notes. If it has moved, run “pcsearch sync”.");
  }
  await playNotes(hit.id, start, session);
}

export function stop() {
  current?.abort();
  current = null;
  audio.removeAttribute("src");
  audio.load();
}

export async function play(hit, start, { onTime, onEnd, onTrouble }) {
  stop();
  audioContext(); // Browsers allow sound to start only during the click.
  const mine = (current = new AbortController());
  const session = { signal: mine.signal, now: () => start };
  mine.signal.addEventListener("abort", onEnd);
  (function frame() {
    if (mine.signal.aborted) return;
    onTime(session.now());
    requestAnimationFrame(frame);
  })();
  try {
    await playPiece(hit, start, session, onTrouble);
  } catch (error) {
    if (!mine.signal.aborted) onTrouble(error.message);
  }
  if (current === mine) stop();
}

export function startPlayer() {
  watch(() => [view(), state.piece, state.restarts], stop);
  addEventListener("keydown", ({ key }) => key === "Escape" && stop());
}
