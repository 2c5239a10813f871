"""Check `duplicates` against the files that the `scores` task lists together.

    python -m tools.check.duplicates DATA STORE

Two files that hold one score share music, but either may hold much else. So the pairs are counted
twice: all of them, and those whose lengths are close enough to be the same selection. The task's
labels are model-labelled and incomplete: a pair that it does not confirm may well be right.
"""

import itertools
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pcsearch

CLOSE = 0.75  # the shorter piece's notes, over the longer's


def main(data: Path, store: Path) -> None:
    with pcsearch.Index(store) as index:
        pieces = {piece.path: piece for piece in index.pieces()}
        groups = index.duplicates()
    listed, works = set(), defaultdict(set)
    for line in (data / "tasks" / "scores.jsonl").read_text("utf-8").splitlines():
        task = json.loads(line)
        relevant, doubtful = (
            [
                pieces[path].id
                for name in task.get(key, ())
                if (path := str((data / name).resolve())) in pieces
            ]
            for key in ("relevant", "ignore")
        )
        listed.update(itertools.combinations(sorted(relevant), 2))
        for one in relevant:
            works[one].update(relevant + doubtful)

    grouped, related = set(), set()
    for group in groups:
        ids = [piece.id for piece in group.pieces]
        grouped.update(itertools.combinations(ids, 2))
        related.update(itertools.combinations(sorted(ids + [p.id for p in group.within]), 2))
    size = {piece.id: piece.note_count for piece in pieces.values()}
    close = {(a, b) for a, b in listed if min(size[a], size[b]) >= CLOSE * max(size[a], size[b])}
    judged = {(a, b) for a, b in grouped if a in works or b in works}
    confirmed = {(a, b) for a, b in judged if b in works.get(a, ()) or a in works.get(b, ())}

    print(f"{len(pieces):,} pieces; groups: {dict(Counter(group.kind for group in groups))}")
    print(f"largest group: {max((len(group.pieces) for group in groups), default=0)} pieces")
    for label, part, whole in [
        ("listed pairs in one group, or one within the other", listed & related, listed),
        ("listed pairs of close length in one group", close & grouped, close),
        ("grouped pairs with a listed file that the task confirms", confirmed, judged),
    ]:
        print(f"{label}: {len(part):,} of {len(whole):,}")
    title = {piece.id: Path(piece.path).name for piece in pieces.values()}
    for a, b in sorted(judged - confirmed)[:10]:
        print(f"  not confirmed: {title[a]} | {title[b]}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
