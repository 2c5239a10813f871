// One hit's card. A card lives as long as its piece stays among the hits.

import { link } from "./address.js";
import * as api from "./api.js";
import { element, fromTemplate, outsideLink } from "./dom.js";
import { engraving, notesToMark, pianoRoll, reveal } from "./pictures.js";
import * as player from "./player.js";
import { sungLineOver } from "./singing.js";
import { change } from "./state.js";
import { KINDS, clock, fileName, passageToQuery, shiftToText } from "./words.js";

const CONVINCING = 0.5;
/** Of a long match, only the opening is drawn. */
const SHOWN_SECONDS = 16;
/** How much is drawn of a piece with no match, and at a time while it plays on past the match. */
const PAGE_SECONDS = 12;

const placeOf = ({ id }, { start }) => ({ piece: String(id), at: start ? String(start) : "" });
const samePlace = (a, b) => a.start === b?.start && a.end === b.end && String(a.matches) === String(b.matches);

export class Card {
  node = fromTemplate("hit");
  /** Whether the picture is not yet the one that the card should show. */
  stale = true;
  /** The second from which to draw while the sound has gone past the match, or else null. */
  #page = null;

  /** `redraw()` asks for `draw` to be called. */
  constructor(redraw) {
    this.redraw = redraw;
    const step = (by) => {
      this.#goTo((this.at + by + this.places.length) % this.places.length);
      if (this.playing) this.#play();
      redraw();
    };
    this.#part("play").onclick = () => (this.playing ? player.stop() : this.#play());
    this.#part("earlier").onclick = () => step(-1);
    this.#part("later").onclick = () => step(1);
    this.#part("composer").onclick = ({ target }) => change({ composer: target.textContent }, "step");
    this.#part("like").onclick = () =>
      change({ q: passageToQuery(this.hit.id, this.listed ? null : this.place), file: null, phrase: null, task: null }, "step");
  }

  get playing() {
    return this.node.classList.contains("playing");
  }

  /** `listed` hits come from words or filters alone, and have no place, key or confidence.
   * `copies` are the other hits that have the same music. */
  show(hit, listed, copies) {
    const again = this.hit && samePlace(hit, this.hit);
    Object.assign(this, { hit, listed });
    this.places = [hit, ...hit.occurrences].sort((a, b) => a.start - b.start);
    const composer = String([hit.metadata.composer ?? ""].flat()[0] ?? "");
    const percent = `${Math.min(99, Math.round(100 * hit.confidence))}%`;
    this.#write({ composer, track: hit.track ? `In the track ${hit.track}` : "", percent, kind: KINDS[hit.metadata.kind] ?? "", file: fileName(hit.path), trouble: "" });
    this.node.classList.toggle("convincing", hit.confidence >= CONVINCING);
    this.#part("title").firstChild.textContent = hit.title;
    this.#part("file").title = hit.path;
    this.#part("record").replaceChildren(outsideLink(hit.metadata.link, "Catalogue record") ?? "");
    const others = copies.map((copy) => element("li", link(placeOf(copy, copy), copy.title), element("span", fileName(copy.path))));
    this.#part("copies").hidden = !copies.length;
    this.#part("copies").querySelector("summary").textContent = `Also filed as ${copies[0]?.title}${copies[1] ? `, and ${copies.length - 1} more` : ""}`;
    this.#part("copies").querySelector("ul").replaceChildren(...others);
    this.#part("composer").hidden = !composer;
    this.#part("sure").hidden = listed;
    this.#part("sure").style.setProperty("--sure", percent);
    this.#part("stepper").hidden = this.places.length < 2;
    this.#part("play").ariaLabel = `Play ${hit.title}`;
    // The card never shows one place while another sounds.
    const kept = again || this.playing ? this.places.findIndex(({ start }) => start === this.place.start) : -1;
    if (this.playing && kept < 0) player.stop();
    this.#goTo(kept < 0 ? this.places.indexOf(hit) : kept);
  }

  async draw(signal) {
    const { hit, place } = this;
    const page = this.#page;
    const first = page ?? place.start;
    const plain = this.listed || page !== null;
    const last = plain ? first + PAGE_SECONDS : Math.min(place.end, first + SHOWN_SECONDS);
    const margin = plain ? 0 : Math.max(0.8, (last - first) / 6);
    const [start, end] = [Math.max(0, first - margin), last + margin];
    const notes = await api.passage(hit.id, Math.max(0, start - 8), end + (hit.metadata.kind === "score" ? 60 : 0), signal);
    const matched = notesToMark(notes, place.matches);
    const bars = { start: first, end: last, note: [...matched][0] ?? 0 };
    const line = plain ? [] : sungLineOver(place, notes);
    const svg = notes.engravable && !line.length && (await api.score(hit.id, bars, signal).catch(() => null));
    signal.throwIfAborted();
    if (!samePlace(place, this.place) || page !== this.#page) return;
    // The line that was heard in a recording is drawn as the notes that matched.
    if (place.heard?.length) matched.clear();
    for (const [pitch, onset, duration] of place.heard ?? []) {
      for (const [name, value] of Object.entries({ pitch, onset, duration, index: -1 })) notes[name].unshift(value);
      matched.add(-1);
    }
    const span = this.listed ? null : place;
    this.picture = svg ? engraving(svg, { notes, matched }) : pianoRoll(notes, start, end, { matched, span, line });
    this.drawnPage = page;
    const frame = this.#part("picture");
    frame.replaceChildren(this.picture.node);
    frame.tabIndex = svg ? 0 : -1;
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
    if (!samePlace(this.places[at], this.place)) this.stale = true;
    Object.assign(this, { at, place: this.places[at] });
    const { start, end, bar, shift } = this.place;
    const place = bar === null ? `At ${clock(start)}` : `${bar ? `Bar ${bar}` : "Upbeat"}, ${clock(start)}`;
    this.#part("title").firstChild.href = link(placeOf(this.hit, this.place)).href;
    const unlisted = this.hit.occurrence_count > this.places.length;
    this.#write({
      place: this.listed ? `${clock(end - start)} long` : place,
      key: this.listed ? "" : shiftToText(shift),
      count: `${at + 1} of ${this.places.length}${unlisted ? ` (${this.hit.occurrence_count.toLocaleString("en")} in all)` : ""}`,
    });
  }

  #turnTo(page) {
    if (page === this.#page) return;
    [this.#page, this.stale] = [page, true];
    this.redraw();
  }

  #follow(seconds) {
    const { picture } = this;
    picture?.follow(seconds);
    const current = !this.stale && this.drawnPage === this.#page && picture?.end > this.place.start;
    if (current && seconds > Math.max(picture.end, (this.#page ?? 0) + 1)) this.#turnTo(seconds);
  }

  #play() {
    const showPlaying = (on) => {
      this.node.classList.toggle("playing", on);
      this.#part("play").ariaPressed = on;
    };
    player.play(this.hit, this.place.start, {
      onTime: (seconds) => this.#follow(seconds),
      onEnd: () => {
        showPlaying(false);
        this.picture?.follow(-Infinity);
        this.#turnTo(null);
      },
      onTrouble: (trouble) => this.#write({ trouble }),
    });
    this.#write({ trouble: "" });
    showPlaying(true);
  }
}
