// Notes on screen: piano rolls drawn here, and engraving from the server.

import { shape } from "./dom.js";

const HEIGHT = 104;

/** `notes` are columns, with `index` where `matched` is given. `span` is tinted. */
export function pianoRoll(notes, start, end, { matched = new Set(), span } = {}) {
  const roll = shape("svg", { class: "roll", role: "img", "aria-label": "Piano roll" });
  const across = (seconds) => `${(100 * seconds) / Math.max(end - start, 0.001)}%`;
  const shown = [...notes.pitch.keys()].filter((k) => notes.onset[k] < end).slice(0, 4000);
  const pitches = shown.map((k) => notes.pitch[k]);
  const [low, high] = [Math.min(...pitches), Math.max(...pitches)];
  const step = Math.min(6, (HEIGHT - 14) / (high - low + 1));
  const band = (name, x, width) => shape("rect", { class: name, x, width, height: HEIGHT, rx: 6 });
  if (span) roll.append(band("span", across(span.start - start), across(span.end - span.start)));
  const isMatched = (k) => matched.has(notes.index?.[k]);
  for (const k of shown.sort((a, b) => isMatched(a) - isMatched(b))) {
    const height = Math.max(step - 1, isMatched(k) ? 4 : 2.5);
    roll.append(shape("rect", {
      class: isMatched(k) ? "matched" : "",
      x: across(notes.onset[k] - start),
      y: HEIGHT / 2 - (notes.pitch[k] - (low + high) / 2) * step - height / 2,
      width: across(Math.max(0.92 * notes.duration[k], (end - start) / 150)),
      height,
      rx: 2,
    }));
  }
  const cursor = roll.appendChild(band("cursor", 0, 1.5));
  return { node: roll, follow: (seconds) => cursor.setAttribute("x", across(seconds - start)) };
}

/** In the server's SVG, note 12 of the piece has the class `n12`. */
export function engraving(text, { notes, matched = new Set() } = {}) {
  const node = document.adoptNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
  node.classList.add("engraving");
  node.role = "img";
  node.ariaLabel = "Engraved music";
  const heads = (notes?.index ?? []).map((index) => [...node.getElementsByClassName(`n${index}`)]);
  const mark = (name, test) =>
    heads.forEach((tied, k) => tied.forEach((head) => head.classList.toggle(name, test(k))));
  mark("matched", (k) => matched.has(notes.index[k]));
  const follow = (seconds) => {
    mark("sounding", (k) => notes.onset[k] <= seconds && seconds < notes.onset[k] + notes.duration[k]);
    reveal(node, [...node.getElementsByClassName("sounding")].at(-1));
  };
  return { node, follow };
}

/** Scroll a picture that is wider than its frame, so that one of its notes is in view. */
export function reveal(picture, note) {
  if (!note || !picture.parentNode) return;
  const frame = picture.parentNode.getBoundingClientRect();
  const { left, right } = note.getBoundingClientRect();
  if (left < frame.left || right > frame.right - 40) picture.parentNode.scrollLeft += left - frame.left - 40;
}
