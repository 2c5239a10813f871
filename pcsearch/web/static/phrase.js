// Played or sung notes, {pitch, onset} in seconds, written in the query language.

const CHORD_SECONDS = 0.05;
/** A longer silence is taken for thinking, and leaves that length unknown. */
const PAUSE_SECONDS = 3;
/** Each length in beats, and what choosing it costs: plain values win close calls. */
const LENGTHS = [
  ["1/8", 0.05], ["1/4", 0.01], ["1/3", 0.05], ["1/2", 0], ["3/4", 0.025], ["1", 0],
  ["3/2", 0.015], ["2", 0], ["3", 0.015], ["4", 0.01], ["6", 0.03], ["8", 0.03],
].map(([text, cost]) => ({ text, cost, beats: text.split("/").reduce((a, b) => a / b) }));
const FIFTHS = "Gb Db Ab Eb Bb F C G D A E B F# C# G# D# A#".split(" ");

const least = (items, cost) =>
  items.map((item) => [cost(item), item]).reduce((a, b) => (b[0] < a[0] ? b : a))[1];
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const misfit = (beats, length) => Math.log(beats / length.beats) ** 2 + length.cost;
const nearest = (beats) => least(LENGTHS, (length) => misfit(beats, length));

/** The seconds in a beat that make the gaps the simplest lengths, at a walking pace if in doubt. */
function findBeat(gaps) {
  const tried = Array.from({ length: 49 }, (_, step) => 0.3 * 2 ** (step / 24));
  const cost = (beat) => sum(gaps.map((gap) => misfit(gap / beat, nearest(gap / beat))));
  return least(tried, (beat) => cost(beat) + 0.04 * gaps.length * Math.log(beat / 0.6) ** 2);
}

/** Names for the twelve pitch classes that keep each pitch close to the next on the line of fifths. */
function findNames(pitches) {
  const place = (pitch, from) => from + ((pitch * 7 + 6 - from + 12) % 12);
  const spread = (from) => {
    const places = pitches.map((pitch) => place(pitch, from));
    const fromD = (at) => Math.abs(at - FIFTHS.indexOf("D"));
    return sum(places.map((at, k) => Math.abs(at - (places[k - 1] ?? at)) + 0.3 * fromD(at)));
  };
  const from = least([3, 4, 2, 5, 1, 0], spread);
  return (pitch) => FIFTHS[place(pitch, from)] + (Math.floor(pitch / 12) - 1);
}

export const pitchToName = (pitch) => findNames([pitch])(pitch);

export function notesToChords(notes) {
  const chords = [];
  for (const { pitch, onset } of notes) {
    if (!(onset - chords.at(-1)?.onset <= CHORD_SECONDS)) chords.push({ onset, pitches: new Set() });
    chords.at(-1).pitches.add(pitch);
  }
  return chords;
}

/** Moved to the far past, so that the time from the last of them to the next note is unknown. */
export const longAgo = (notes) => notes.map((note) => ({ ...note, onset: note.onset - 1e6 }));

function notesToText(notes) {
  if (!notes.length) return "";
  const chords = notesToChords(notes);
  const gaps = chords.map((chord, k) => chords[k + 1]?.onset - chord.onset);
  const known = (gap) => gap < PAUSE_SECONDS;
  const beat = findBeat(gaps.filter(known));
  const name = findNames(notes.map((note) => note.pitch));
  const words = chords.map(({ pitches }, k) => {
    const names = [...pitches].sort((a, b) => a - b).map(name);
    const word = names.length > 1 ? `[${names.join(" ")}]` : names[0];
    return known(gaps[k]) ? `${word}:${nearest(gaps[k] / beat).text}` : word;
  });
  return words.join(" ");
}

/** The part of the state that holds a phrase: its `notes`, and the text that they come `after`. */
export const phraseToQuery = (phrase) => ({ phrase, q: [phrase.after, notesToText(phrase.notes)].filter(Boolean).join(" ") });
