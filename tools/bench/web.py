"""Time from a note being entered to its results being on screen, measured in Chromium.

    python -m tools.bench.web STORE

Tunes are played on the page's piano with the computer's keys. The clock runs from the key event's
time stamp until the frame that holds the new hits has been drawn.
"""

import argparse
import os
import shutil
import statistics
import sys

from tools.support.servers import serving

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
#: As the keys that play them: Für Elise, Ode to Joy, Mozart's K. 545, Happy Birthday.
TUNES = [";p;p;jlkhadhj", "ddfggfdsaasddss", "fhkdfgfljlkh", "aasafdaasagf"]
CLOCK = """() => {
  window.times = [];
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  // A task that is posted from an animation frame runs once that frame is drawn.
  addEventListener("results", () => requestAnimationFrame(() =>
    setTimeout(() => times.push(performance.now() - pressed))));
}"""


def find_chromium():
    names = [os.environ.get("PCSEARCH_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def play(page, tune, gap):
    if page.is_visible("#clear"):
        page.click("#clear")
    page.keyboard.press("Escape")
    page.evaluate("times.length = 0")
    for count, key in enumerate(tune, 1):
        page.keyboard.press(key)
        page.wait_for_timeout(gap)
        while page.evaluate("times.length") < count:
            if page.get_attribute("#results", "data-state") in ("error", "bare"):
                sys.exit(page.inner_text("#advice"))
            page.wait_for_timeout(gap)
    return page.evaluate("times")


def main():
    from playwright.sync_api import sync_playwright

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store")
    parser.add_argument("--rounds", type=int, default=2, help="times through the tunes")
    parser.add_argument("--gap", type=int, default=350, help="milliseconds between notes")
    options = parser.parse_args()
    chromium = find_chromium() or sys.exit("Put Chromium on PATH, or set PCSEARCH_CHROMIUM.")
    with serving(options.store, "web") as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        page.wait_for_selector("#stave svg")
        page.evaluate(CLOCK)
        runs = [play(page, tune, options.gap) for tune in TUNES * options.rounds]
        print(f"{page.inner_text('#collection')}; Chromium {browser.version}")
    times = [time for run in runs for time in run]
    print(
        f"{len(times)} notes: median {statistics.median(times):.0f} ms, "
        f"95th percentile {statistics.quantiles(times, n=20)[-1]:.0f} ms, worst {max(times):.0f} ms"
    )
    by_length = (f"{statistics.median(column):.0f}" for column in zip(*runs, strict=False))
    print("Median ms at the 1st, 2nd... note:", *by_length)


if __name__ == "__main__":
    main()
