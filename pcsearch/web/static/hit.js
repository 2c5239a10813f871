// One hit's card. A card lives as long as its piece stays among the hits.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { engraving, pianoRoll, reveal } from "./pictures.js";
import * as player from "./player.js";
import { clock, shiftToText } from "./words.js";

const KINDS = { audio: "Recording", midi: "MIDI", score: "Score" };
const CONVINCING = 0.5;
/** Of a long match, only the opening is drawn. */
const SHOWN_SECONDS = 16;

export class Card {
  node = byId("hit").content.firstElementChild.cloneNode(true);
  /** Whether the picture is not yet of the place shown. */
  stale = true;

  constructor({ onComposer, onLike, onStep }) {
    const step = (by) => {
      this.#goTo((this.at + by + this.places.length) % this.places.length);
      if (this.playing) this.#play();
      onStep();
    };
    this.#part("play").onclick = () => (this.playing ? player.stop() : this.#play());
    this.#part("earlier").onclick = () => step(-1);
    this.#part("later").onclick = () => step(1);
    this.#part("composer").onclick = ({ target }) => onComposer(target.textContent);
    this.#part("like").onclick = () => {
      const { start, end } = this.place;
      onLike(`like:${this.hit.id}${this.listed ? "" : ` time=${start}..${Math.ceil(end * 10 + 0.1) / 10}`}`);
    };
  }

  get playing() {
    return this.node.classList.contains("playing");
  }

  get place() {
    return this.places[this.at];
  }

  /** `listed` hits come from filters alone, and have no place, key or confidence. */
  show(hit, listed) {
    Object.assign(this, { hit, listed });
    this.places = [hit, ...hit.occurrences].sort((a, b) => a.start - b.start);
    const composer = String(hit.metadata.composer ?? "");
    const percent = `${Math.min(99, Math.round(100 * hit.confidence))}%`;
    this.#write({ title: hit.title, composer, percent, kind: KINDS[hit.metadata.kind] ?? "" });
    this.node.classList.toggle("convincing", hit.confidence >= CONVINCING);
    this.#part("title").title = hit.path;
    this.#part("composer").hidden = !composer;
    this.#part("sure").hidden = listed;
    this.#part("sure").style.setProperty("--sure", percent);
    this.#part("stepper").hidden = this.places.length < 2;
    this.#part("play").ariaLabel = `Play ${hit.title}`;
    this.#goTo(this.places.indexOf(hit));
  }

  async draw(signal) {
    const { hit, place } = this;
    const matched = new Set(place.matches.map(([, index]) => index));
    const last = Math.min(place.end, place.start + (this.listed ? 12 : SHOWN_SECONDS));
    const margin = this.listed ? 0 : Math.max(0.8, (last - place.start) / 6);
    const [start, end] = [Math.max(0, place.start - margin), last + margin];
    const notes = await api.passage(hit.id, start, end + (hit.bar === null ? 0 : SHOWN_SECONDS), signal);
    const focus = place.matches[0]?.[1] ?? 0;
    const svg = notes.engravable && (await api.score(hit.id, place.start, last, focus, signal).catch(() => null));
    if (signal.aborted || place !== this.place) return;
    // The line that was heard in a recording is drawn as the notes that matched.
    if (place.heard?.length) matched.clear();
    for (const [pitch, onset, duration] of place.heard ?? []) {
      for (const [name, value] of Object.entries({ pitch, onset, duration, index: -1 })) notes[name].unshift(value);
      matched.add(-1);
    }
    const span = this.listed ? null : place;
    this.picture = svg ? engraving(svg, { notes, matched }) : pianoRoll(notes, start, end, { matched, span });
    const frame = this.#part("picture");
    frame.replaceChildren(this.picture.node);
    frame.scrollLeft = 0;
    if (svg) reveal(this.picture.node, frame.querySelector(".matched"));
  }

  close() {
    if (this.playing) player.stop();
    this.node.remove();
  }

  #part(name) {
    return this.node.querySelector(`.${name}`);
  }

  #write(texts) {
    for (const [name, text] of Object.entries(texts)) this.#part(name).textContent = text;
  }

  #goTo(at) {
    Object.assign(this, { at, stale: true });
    const { start, end, bar, shift } = this.place;
    const place = bar === null ? `At ${clock(start)}` : `${bar ? `Bar ${bar}` : "Upbeat"}, ${clock(start)}`;
    this.#write({
      place: this.listed ? `${clock(end)} long` : place,
      key: this.listed ? "" : shiftToText(shift),
      count: `${at + 1} of ${this.places.length}`,
    });
  }

  #play() {
    const showPlaying = (on) => {
      this.node.classList.toggle("playing", on);
      this.#part("play").ariaPressed = on;
      if (!on) this.picture?.follow(-1);
    };
    player.play(this.hit, this.place.start, {
      onTime: (seconds) => this.picture?.follow(seconds),
      onEnd: () => showPlaying(false),
      onTrouble: (trouble) => this.#write({ trouble }),
    });
    this.#write({ trouble: "" });
    showPlaying(true);
  }
}
