// MIDI keyboards play the page's piano.

import { byId, notify } from "./dom.js";
import { press, release } from "./piano.js";

const [NOTE_OFF, NOTE_ON] = [0x80, 0x90];

function onMessage({ data: [status, pitch, velocity], timeStamp }) {
  const kind = status & 0xf0;
  if (kind === NOTE_ON && velocity) press(`midi ${pitch}`, pitch, timeStamp, velocity);
  else if (kind === NOTE_ON || kind === NOTE_OFF) release(`midi ${pitch}`);
}

function listen(access, on) {
  const inputs = [...access.inputs.values()];
  for (const input of inputs) input.onmidimessage = on ? onMessage : null;
  access.onstatechange = on ? () => listen(access, true) : null;
  byId("midi").ariaPressed = on;
  const names = inputs.map((input) => input.name).join(", ");
  if (on) notify(names ? `Play on ${names}.` : "No MIDI keyboard yet. Plug one in, and play.");
  else notify();
}

export function startMidi() {
  let access;
  byId("midi").onclick = async () => {
    try {
      access ??= await navigator.requestMIDIAccess();
      listen(access, byId("midi").ariaPressed !== "true");
    } catch {
      notify("The browser gave no access to MIDI. Allow it for this page, in Chrome, Edge or Firefox.", "wrong");
    }
  };
}
