"""Time from a click until a list or a piece's page is on screen, measured in Chromium.

    python -m tools.bench.browse STORE [--pieces 100000]

If there is no such store, it is made of so many tiny made-up pieces. The clock runs from the
click's time stamp until the frame with the list's rows, or the piece's first line, has been drawn.
"""

import argparse
import contextlib
import statistics
import sys
from pathlib import Path

import numpy as np

from pcsearch.notes import Notes
from pcsearch.store import Store, prepare
from tools.bench.web import QUIET, find_chromium
from tools.support.servers import serving

FORMS = ["Sonata", "Étude", "Waltz", "Reel", "Nocturne", "Air"]
BATCH = 20_000
#: Does what the user would, and resolves once the page's `event` has come and its frame is drawn.
TIMED = """([selector, value, event]) => new Promise((resolve) => {
  const began = performance.now();
  const done = () => resolve(performance.now() - began);
  const drawn = () => requestAnimationFrame(() => setTimeout(done));
  addEventListener(event, drawn, { once: true });
  const control = document.querySelector(selector);
  if (!value) return control.click();
  control.value = value;
  control.dispatchEvent(new Event("change"));
})"""


def make_store(path: Path, count: int) -> None:
    """Every other piece is a score. Pieces share 200 tunes, as their notes are not searched."""
    random, beats = np.random.default_rng(0), np.arange(32)
    tunes = [
        prepare(
            Notes.of(random.integers(60, 76, 32), bar=beats // 4, beat=beats % 4, notated=k % 2)
        )
        for k in range(200)
    ]
    with contextlib.closing(Store(path, create=True)) as store:
        for first in range(0, count, BATCH):
            with store.write() as writer:
                for k in range(first, min(count, first + BATCH)):
                    fields = {
                        "title": f"{FORMS[k % len(FORMS)]} No. {random.integers(count)}",
                        "composer": f"Composer {random.integers(3000)}",
                        "year": int(random.integers(1600, 2000)),
                        "kind": "score" if k % 2 else "midi",
                    }
                    writer.add(tunes[k % len(tunes)], f"/music/{k}.mid", fields, {})


def main() -> None:
    from playwright.sync_api import sync_playwright

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", type=Path)
    parser.add_argument("--pieces", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    chromium = find_chromium() or sys.exit("Put Chromium on PATH, or set PCSEARCH_CHROMIUM.")
    if not options.store.exists():
        make_store(options.store, options.pieces)
    times: dict[str, list[float]] = {}
    with serving(options.store, "web") as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(300_000)
        for number in range(1, options.rounds + 1):
            with page.expect_response("**/api/info*"):
                page.goto(address)
            page.wait_for_selector("#stave svg")
            steps = {
                "All pieces": ["nav [data-to=browse]", "", "listed"],
                "Sorted by year": ["#sort", "year", "listed"],
                "Composers": ["#by", "composer", "listed"],
                "One composer": [f"#rows li:nth-child({number}) a", "", "listed"],
                "A piece's page": ["#rows a", "", "drawn"],
            }
            for name, step in steps.items():
                times.setdefault(name, []).append(page.evaluate(TIMED, step))
        print(f"{page.inner_text('#collection')}; Chromium {browser.version}")
    for name, (first, *later) in times.items():
        median, worst = statistics.median(later), max(later)
        print(f"{name}: first {first:.0f} ms, then median {median:.0f} ms, worst {worst:.0f} ms")


if __name__ == "__main__":
    main()
