"""`find` against music21: melodic counts in the folk tunes and the chorales, and progressions.

    python -m tools.check.patterns DATA [--every N]

music21 reads a score as it is written, and pcsearch as it is played. So an occurrence is matched by
its piece, part, bar and pitches, and what repeats add is counted apart.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from music21 import converter

from pcsearch.notes.chords import chord_to_symbol, word_to_chord
from tools.support import chorales

MELODIES = ("G F E D C", "B- A C B", "C D E C")
PROGRESSIONS = ("Dm G C", "F G C", "G7 C", "G Am", "Bdim C", "C F C", "Am Dm E Am")
QUALITIES = {"major": 1, "minor": 2, "diminished": 4, "augmented": 8}


def compare(index, query: str, theirs: Counter) -> Counter:
    """How many occurrences are of each kind."""
    kinds, seen, left = Counter(music21=theirs.total()), set(), theirs.copy()
    for one in index.find(query):
        notes, path = index.notes(one.id), list(one.notes)
        key = (one.path, one.part, one.bar, tuple(pitch % 12 for pitch in one.pitches))
        place = (key, tuple(notes.bar[path]), tuple(notes.beat[path]))
        written = np.diff(notes.bar[path] * 1000.0 + notes.beat[path]).min() >= 0
        kind = "again in a repeat" if place in seen else "alike" if left[key] else "only ours"
        kinds["across a repeat" if kind != "again in a repeat" and not written else kind] += 1
        left[key] -= kind == "alike" and written
        if kind == "only ours" and written and one.part:
            print("  only ours:", key)
        seen.add(place)
    for key in +left:
        if key[1]:
            print("  only music21's:", key)
    return kinds + Counter({"only music21's": int(left.total())})


def melodies(index, scores: dict) -> None:
    found = {names: Counter() for names in MELODIES}
    keys = {names: chorales.transpositions(names, range(12)) for names in MELODIES}
    for path, score in scores.items():
        for part, notes in enumerate(chorales.parts_of(score), 1):
            bars, line = {id(n): n.measureNumber for n in notes}, chorales.as_stream(notes)
            for names in MELODIES:
                for match in chorales.music21_search(line, keys[names]):
                    classes = tuple(n.pitch.pitchClass for n in match)
                    found[names][str(path), part, bars[id(match[0])], classes] += 1
    for names, theirs in found.items():
        print(f"{names:12}", dict(compare(index, names.replace("-", "b"), theirs)))


def labels(slices: list, loosely: bool) -> list[list]:
    """[bar, root, kind] of each run of one triad: of the slices that music21 calls triads or
    seventh chords; or `loosely`, of all to which it gives a quality."""
    line = []
    for bar, root, quality, is_chord, seventh in slices:
        if quality in QUALITIES and (is_chord or loosely):
            if not line or (line[-1][1], line[-1][2] & 15) != (root, QUALITIES[quality]):
                line.append([bar, root, QUALITIES[quality]])
            line[-1][2] |= {10: 16, 11: 32, 9: 64}.get(seventh, 0)
    return line


def slices_of(score) -> list[tuple]:
    found = []
    for chord in score.chordify().recurse().getElementsByClass("Chord"):
        root, name = chord.root().pitchClass, chord.commonName
        is_chord = chord.isTriad() or chord.isSeventh() or name.startswith("incomplete dominant")
        seventh = chord.seventh and (chord.seventh.pitchClass - root) % 12
        found.append((chord.measureNumber, root, chord.quality, is_chord, seventh))
    return found


def progressions(index, slices: dict, loosely: bool) -> None:
    total, lines = Counter(), {path: labels(own, loosely) for path, own in slices.items()}
    for symbols in PROGRESSIONS:
        wanted, theirs = list(map(word_to_chord, symbols.split())), Counter()
        for path, line in lines.items():
            for k in range(len(line) - len(wanted) + 1):
                pairs = list(zip(line[k:], wanted, strict=False))
                shifts = {(root - ours) % 12 for (_, root, _), (ours, _) in pairs}
                if len(shifts) == 1 and all(kind & ours == ours for (*_, kind), (_, ours) in pairs):
                    theirs[str(path), None, line[k][0], tuple(c[1] for c, _ in pairs)] += 1
        total += (kinds := compare(index, f'chords:"{symbols}"', theirs))
        print(f"{' '.join(chord_to_symbol(*chord) for chord in wanted):12}", dict(kinds))
    alike, ours = total["alike"], total["alike"] + total["only ours"]
    print(f"Alike: {alike / ours:.3f} of ours, {alike / total['music21']:.3f} of music21's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth piece")
    arguments = parser.parse_args()
    folk = sorted((arguments.data / "folk").resolve().glob("*.krn"))[:: arguments.every]
    for name, paths in (("folk", folk), ("chorales", chorales.chorale_paths(arguments.every))):
        print(f"\n{len(paths)} {name}")
        scores = {path: converter.parse(path) for path in paths}
        with chorales.stored(paths) as index:
            slices = {path: slices_of(s) for path, s in scores.items() if name == "chorales"}
            melodies(index, scores)
            for loosely in (False, True) if slices else ():
                print("\nSlices with a quality" if loosely else "\nTriads and seventh chords")
                progressions(index, slices, loosely)


if __name__ == "__main__":
    main()
