// The piano on the page, played by pointer, by the computer's keys, or by a MIDI keyboard.

import { byId, element, leaveFocus } from "./dom.js";
import { pitchToName } from "./phrase.js";
import { view } from "./state.js";
import { strike } from "./synth.js";

/** By position, so that the piano has the same shape on every keyboard layout. */
const CODES = [..."AWSEDFTGYHUJKOLP"].map((letter) => `Key${letter}`).concat("Semicolon");
/** Where each black key's middle lies, in white keys from C. */
const BLACK = { 1: 0.93, 3: 2.07, 6: 3.9, 8: 5, 10: 6.1 };
const board = byId("piano");
const held = new Map();
let lowest = 60;
let labels = new Map(CODES.map((code) => [code, code === "Semicolon" ? ";" : code.at(-1)]));
let onNote;

const keyOf = (pitch) => board.querySelector(`[data-pitch="${pitch}"]`);

/** `finger` names what holds the key down. `time` is an event's time stamp. */
function sound(finger, pitch, time, velocity) {
  release(finger);
  held.set(finger, { pitch, onset: time / 1000, damp: strike(pitch, velocity) });
  keyOf(pitch)?.classList.add("down");
}

function enter(finger) {
  const { pitch, onset } = held.get(finger);
  if (view() === "search") onNote({ pitch, onset });
}

export function press(finger, ...note) {
  sound(finger, ...note);
  enter(finger);
}

export function release(finger) {
  const note = held.get(finger);
  if (!held.delete(finger)) return;
  note.damp();
  keyOf(note.pitch)?.classList.remove("down");
}

function draw() {
  const focused = [...board.children].indexOf(document.activeElement);
  const keys = Array.from({ length: 25 }, (_, step) => {
    const name = pitchToName(lowest + step);
    const key = element("button", element("kbd", labels.get(CODES[step])?.toUpperCase() ?? ""));
    const place = BLACK[step % 12];
    key.className = place ? "black" : "white";
    key.dataset.pitch = lowest + step;
    key.ariaLabel = name.replace("#", " sharp ").replace("b", " flat ");
    key.tabIndex = step === Math.max(focused, 0) ? 0 : -1;
    if (place) key.style.setProperty("--place", place + 7 * Math.floor(step / 12));
    if (step % 12 === 0) key.prepend(element("b", name));
    return key;
  });
  board.replaceChildren(...keys);
  keys[focused]?.focus({ preventScroll: true });
}

function moveOctave(by) {
  lowest = Math.max(24, Math.min(84, lowest + 12 * by));
  draw();
}

function focusKey(key) {
  for (const other of board.children) other.tabIndex = other === key ? 0 : -1;
  key.focus({ preventScroll: true, focusVisible: false });
}

export const focusPiano = () => board.querySelector("[tabindex='0']").focus({ preventScroll: true });

/** Letters play only while the piano has the focus. Anywhere else they are the names of notes. */
function onKeyDown(event, onUndo) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = CODES.indexOf(event.code);
  if (step >= 0) {
    if (!event.repeat) press(event.code, lowest + step, event.timeStamp);
  } else if (event.code === "KeyZ" || event.code === "KeyX") moveOctave(event.code === "KeyZ" ? -1 : 1);
  else if (event.key === "Backspace") onUndo();
  else return;
  event.preventDefault();
}

export function startPiano(handlers) {
  onNote = handlers.onNote;
  draw();
  leaveFocus(byId("lower"), byId("higher"));
  navigator.keyboard?.getLayoutMap().then((layout) => {
    labels = new Map([...labels, ...layout]);
    draw();
  }, () => {});
  byId("lower").onclick = () => moveOctave(-1);
  byId("higher").onclick = () => moveOctave(1);

  board.onpointerdown = (event) => {
    const key = event.target.closest("button");
    if (!key || event.button) return;
    event.preventDefault();
    focusKey(key);
    // A touch may turn out to be a scroll, so its note is entered when the finger lifts.
    (event.pointerType === "touch" ? sound : press)(event.pointerId, +key.dataset.pitch, event.timeStamp);
  };
  board.onpointerup = ({ pointerType, pointerId }) => {
    if (pointerType === "touch" && held.has(pointerId)) enter(pointerId);
  };
  // Enter, Space and screen readers click without a pointer.
  board.onclick = (event) => {
    const key = event.target.closest("button");
    if (!key || event.detail || event.pointerType) return;
    press("click", +key.dataset.pitch, event.timeStamp);
    setTimeout(release, 250, "click");
  };
  board.onkeydown = ({ key, target }) => {
    const next = { ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling }[key];
    if (!next) return;
    [target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
  board.oncontextmenu = (event) => event.preventDefault();
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, (event) => release(event.pointerId));
  board.addEventListener("keydown", (event) => onKeyDown(event, handlers.onUndo));
  addEventListener("keyup", (event) => release(event.code));
  addEventListener("blur", () => [...held.keys()].forEach(release));
}
