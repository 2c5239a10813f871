// Numbers as a musician would say them.

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function shiftToText(shift) {
  if (!shift) return "same key";
  return `${counted(Math.min(shift, 12 - shift), "semitone")} ${shift > 6 ? "lower" : "higher"}`;
}

export const KINDS = { audio: "Recording", midi: "MIDI", score: "Score" };

export const fileName = (path) => path.split(/[/\\]/).at(-1);

/** A query for a stretch of a stored piece, with any note at its very end, or for all of it. */
export const passageToQuery = (id, stretch) =>
  `like:${id}${stretch ? ` time=${Math.floor(stretch.start * 1000 + 0.01) / 1000}..${Math.ceil(stretch.end * 10 + 0.1) / 10}` : ""}`;

export const fieldToLabel = (field) => field.charAt(0).toUpperCase() + field.slice(1).replaceAll("_", " ");

export const fieldToText = (value) => [value ?? []].flat().join("; ");
