"""What the tests in a browser share."""

from urllib.parse import urlencode

from playwright.sync_api import expect

expect.set_options(timeout=60_000)
ELISE = "E D# E D# E B D C A"
#: Keeps the second at which a recording began, and the pitch of each synthesised note.
LISTEN = """
addEventListener("seeking", ({ target }) => (window.sought = target.currentTime), true);
addEventListener("playing", ({ target }) => {
  window.began = window.sought ?? target.currentTime;
}, true);
window.struck = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (at) {
  struck.push([Math.round(69 + 12 * Math.log2(this.frequency.value / 440)), at]);
  start.call(this, at);
};
"""


def visit(page, query=""):
    page.goto(f"/?{urlencode({'q': query})}")
    page.wait_for_selector("#stave svg")
    return page.locator(".hit").first


def until(page, expression):
    """`wait_for_function` needs eval, which the page's policy forbids."""
    for _ in range(1200):
        if value := page.evaluate(expression):
            return value
        page.wait_for_timeout(50)
    raise AssertionError(f"never true: {expression}")
