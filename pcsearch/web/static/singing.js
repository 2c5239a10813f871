// The line that was sung, as points of [second, pitch], with null where the voice stops.

import { state } from "./state.js";

const FRAME_SECONDS = 256 / 22050;
const VOICED_NOISE = 0.3;
/** How much of the line is drawn past its last matched note. */
const TAIL_SECONDS = 0.6;
/** With these options a hit's matches count from a later note than the first. */
const EXCERPT = /(^|\s)(time|notes)\s*=/i;

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

export function sungLine({ track }) {
  if (!track) return [];
  const quiet = 0.1 * median(track.level.filter((_, k) => track.noise[k] < VOICED_NOISE));
  return track.pitch.map((pitch, k) => {
    const clear = track.noise[k] < VOICED_NOISE && track.level[k] > quiet;
    return clear && Math.abs(pitch - (track.pitch[k - 1] ?? pitch)) < 2 ? [k * FRAME_SECONDS, pitch] : null;
  });
}

/** The line in a piece's key, stretched so that each matched note starts with the piece's. */
export function sungLineOver(place, notes) {
  const sung = state.file?.notes;
  if (!sung?.track || EXCERPT.test(state.q)) return [];
  const pairs = place.matches
    .map(([asked, index]) => [asked, notes.index.indexOf(index)])
    .filter(([asked, k]) => k >= 0 && asked < sung.onset.length);
  if (pairs.length < 2) return [];
  const pitchAt = (k) => place.heard?.findLast(([, onset]) => onset < notes.onset[k] + 0.15)?.[0] ?? notes.pitch[k];
  const up = median(pairs.map(([asked, k]) => pitchAt(k) - sung.pitch[asked]));
  const [from, to] = [pairs.map(([asked]) => sung.onset[asked]), pairs.map(([, k]) => notes.onset[k])];
  return sungLine(sung).map((point) => {
    if (!point || point[0] < from[0] || point[0] > from.at(-1) + TAIL_SECONDS) return null;
    const k = Math.min(from.findLastIndex((second) => second <= point[0]), from.length - 2);
    const pace = (to[k + 1] - to[k]) / Math.max(from[k + 1] - from[k], 0.01);
    return [to[k] + (point[0] - from[k]) * pace, point[1] + up];
  });
}
