"""axe-core finds nothing serious in any state of the page."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.web.driving import ELISE, visit

LOOKS = {"light": (1280, 800), "dark": (375, 760)}


def serious(page):
    found = Axe().run(page).response["violations"]
    return [
        (fault["id"], [node["target"] for node in fault["nodes"]])
        for fault in found
        if fault["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("scheme", LOOKS)
def test_every_state(page, serve, collection, private_address, tmp_path, scheme):
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.set_viewport_size(dict(zip(("width", "height"), LOOKS[scheme], strict=True)))

    def check(selector):
        expect(page.locator(selector).first).to_be_visible()
        assert serious(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= LOOKS[scheme][0]

    visit(page)
    check("#examples a")
    page.fill("#query", ELISE)
    check(".hit .engraving")
    page.fill("#query", "C G A H# B")
    check("#fault mark")
    page.get_by_role("link", name="Browse").click()
    check("#rows a")
    page.goto(private_address)
    check("#token")
    with serve(shutil.copytree(collection.store, tmp_path / "own.pcs"), writable=True) as address:
        page.goto(f"{address}/?piece=1")
        page.click("#mark-start")
        check("#sheet .engraving")
        page.click("#correct")
        check("#editor")
    check("#offline")
