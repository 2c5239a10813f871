// Notes on screen: piano rolls drawn here, and engraving from the server.
// A picture has a `node`, `follow(seconds)` to show what sounds, and `timeAt(x)` for a pointer.

import { shape } from "./dom.js";

/** `notes` are columns, with `index` where `matched` is given. `span` is tinted, and `line`,
 * which is what was sung, is drawn over them. */
export function pianoRoll(notes, start, end, { matched = new Set(), span, height = 104, range, line = [] } = {}) {
  const roll = shape("svg", { class: "roll", role: "img", "aria-label": "Piano roll", height });
  const across = (seconds) => `${(100 * seconds) / Math.max(end - start, 0.001)}%`;
  const shown = [...notes.pitch.keys()].filter((k) => notes.onset[k] < end).slice(0, 4000);
  const pitches = shown.map((k) => notes.pitch[k]);
  const [low, high] = range ?? [Math.min(...pitches), Math.max(...pitches)];
  const step = Math.min(6, (height - 14) / (high - low + 1));
  const band = (name, width) => roll.appendChild(shape("rect", { class: name, width, height, rx: 6 }));
  const tint = band("span", 0);
  const isMatched = (k) => matched.has(notes.index?.[k]);
  for (const k of shown.sort((a, b) => isMatched(a) - isMatched(b))) {
    const thickness = Math.max(step - 1, isMatched(k) ? 4 : 2.5);
    roll.append(shape("rect", {
      class: isMatched(k) ? "matched" : "",
      x: across(notes.onset[k] - start),
      y: height / 2 - (notes.pitch[k] - (low + high) / 2) * step - thickness / 2,
      width: across(Math.max(0.92 * notes.duration[k], (end - start) / 150)),
      height: thickness,
      rx: 2,
    }));
  }
  if (line.length) {
    const point = ([second, pitch]) => `${(second - start).toFixed(3)} ${(height / 2 - (pitch - (low + high) / 2) * step).toFixed(1)}`;
    const d = line.map((at, k) => (at ? (line[k - 1] ? "L" : "M") + point(at) : "")).join("");
    const stretched = shape("svg", { viewBox: `0 0 ${end - start} ${height}`, preserveAspectRatio: "none" });
    roll.appendChild(stretched).append(shape("path", { class: "sung", d }));
  }
  const cursor = band("cursor", 1.5);
  const follow = (seconds) => cursor.setAttribute("x", across(Math.max(seconds - start, start - end)));
  const select = (from, to) => {
    tint.setAttribute("x", across(from - start));
    tint.setAttribute("width", across(Math.max(0, to - from)));
  };
  const timeAt = (x) => {
    const { left, width } = roll.getBoundingClientRect();
    return start + Math.min(1, Math.max(0, (x - left) / width)) * (end - start);
  };
  follow(-Infinity);
  if (span) select(span.start, span.end);
  return { node: roll, start, end, follow, select, timeAt };
}

/** In the server's SVG, note 12 of the piece has the class `n12`. */
export function engraving(text, { notes, matched = new Set() } = {}) {
  const node = document.adoptNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
  node.classList.add("engraving");
  node.setAttribute("role", "img");
  node.ariaLabel = "Engraved music";
  const printed = (notes?.index ?? [])
    .map((index, k) => ({ index, onset: notes.onset[k], end: notes.onset[k] + notes.duration[k], heads: [...node.getElementsByClassName(`n${index}`)] }))
    .filter(({ heads }) => heads.length);
  const mark = (name, test) => {
    for (const note of printed) for (const head of note.heads) head.classList.toggle(name, test(note));
  };
  const follow = (seconds) => {
    mark("sounding", ({ onset, end }) => onset <= seconds && seconds < end);
    reveal(node, printed.findLast(({ onset, end }) => onset <= seconds && seconds < end)?.heads[0]);
  };
  const select = (from, to) => mark("matched", ({ onset }) => from <= onset && onset <= to);
  const timeAt = (x) => {
    const distances = printed.map(({ heads }) => Math.abs(heads[0].querySelector(".notehead").getBoundingClientRect().x + 4 - x));
    return printed[distances.indexOf(Math.min(...distances))]?.onset ?? 0;
  };
  /** To fit its frame, as far as it stays easy to read. */
  const fit = () => {
    const [width, height] = [node.width, node.height].map((length) => length.baseVal.value);
    const scale = Math.min(1.1, Math.max(0.7, (node.parentNode.clientWidth - 1) / width));
    node.setAttribute("viewBox", `0 0 ${width} ${height}`);
    Object.assign(node.style, { width: `${scale * width}px`, height: `${scale * height}px` });
  };
  mark("matched", ({ index }) => matched.has(index));
  return { node, start: printed[0]?.onset, end: printed.at(-1)?.end, follow, select, timeAt, fit };
}

/** Scroll a picture that is wider than its frame, so that one of its notes is in view. */
export function reveal(picture, note) {
  if (!note || !picture.parentNode) return;
  const frame = picture.parentNode.getBoundingClientRect();
  const { left, right } = note.getBoundingClientRect();
  if (left < frame.left || right > frame.right - 40) picture.parentNode.scrollLeft += left - frame.left - 40;
}

/** The indices of the notes to mark. Where parts double each other, they are the highest part's. */
export function notesToMark(notes, matches) {
  const matched = new Set(matches.map(([, index]) => index));
  if (!notes.part || !notes.engravable) return matched;
  const sound = (k) => `${notes.onset[k]} ${notes.pitch[k] % 12}`;
  const all = [...notes.index.keys()];
  const own = all.filter((k) => matched.has(notes.index[k]));
  const sounds = new Set(own.map(sound));
  const highest = Math.min(...own.map((k) => notes.part[k]));
  for (let part = 0; part <= highest && own.some((k) => notes.part[k] !== part); part++) {
    const doubling = all.filter((k) => notes.part[k] === part && sounds.has(sound(k)));
    if (new Set(doubling.map(sound)).size >= 0.9 * sounds.size) return new Set(doubling.map((k) => notes.index[k]));
  }
  return matched;
}
