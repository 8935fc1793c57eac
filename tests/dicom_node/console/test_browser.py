"""A running node, driven from Chromium by the keyboard."""

import re
import signal
import subprocess
import sys
import time

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from dicom_node.config import Config
from dicom_node.demo.pacs import free_port
from dicom_node.store.accounts import Accounts
from dicom_node.store.roles import Role
from dicom_node.store.shelf import Shelf
from dicom_node.store.store import open_store
from tests.support.bench import MODEL
from tests.support.clinical import WOMAN
from tests.support.node import Node, Pacs, wait_for, write_config
from tests.support.outside import program
from tests.support.reports import words
from tests.support.scans import slices_of

PASSWORD = "a long enough password"
pytestmark = pytest.mark.slow


@pytest.fixture
def page():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program("chromium")) as browser,
    ):
        page, complaints = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        yield page
        assert not complaints  # a breach of the content security policy would be among them


def tab_to(page, target):
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {target}")


def press(page, role, name):
    tab_to(page, page.get_by_role(role, name=name).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def log_in(page, url, name, password):
    page.goto(url)
    page.get_by_label("Name").press_sequentially(name)
    page.keyboard.press("Tab")
    page.keyboard.type(password)
    press(page, "button", "Log in")


def test_find_a_study_scroll_it_enter_its_flags_and_retry_its_delivery(page, tmp_path):
    slices, hosts = slices_of(**WOMAN, AccessionNumber="A1"), set()
    page.on("request", lambda request: hosts.add(httpx.URL(request.url).netloc))
    with Pacs(statuses={"OT": 0xA700}) as pacs:
        patient = {"first_retry_seconds": 600, "longest_retry_seconds": 600}
        config = write_config(
            tmp_path, pacs.port, console={"port": free_port()}, jobs=patient, listener={"indications": []}
        )
        with open_store(Config.read(config), time.time) as store:
            Shelf.of(store.config).activate(MODEL)
            Accounts(store).add("ann", Role.OPERATOR, PASSWORD, "the test")
        with Node(config) as node:
            node.send(slices)
            wait_for(lambda: any(one["problem"] for one in node.job(slices)["deliveries"]))
            log_in(page, node.config.console.url, "ann", PASSWORD)
            expect(page.get_by_role("heading", level=1)).to_have_text("The node needs attention")
            press(page, "button", "Echo pacs")
            expect(page.get_by_role("status")).to_contain_text("it answers an echo")

            press(page, "link", "Studies")
            page.get_by_label("Accession number").fill("a1")
            press(page, "button", "Search")
            press(page, "link", "Job 1")
            expect(page.get_by_text("Not estimated")).to_be_visible()

            viewer = page.locator("#slices")
            start, first = int(viewer.get_attribute("data-shown")), viewer.screenshot()
            tab_to(page, page.get_by_role("slider"))
            page.keyboard.press("ArrowRight")
            viewer.hover()
            page.mouse.wheel(0, 100)
            expect(viewer).to_have_attribute("data-shown", str(start + 2))
            second = viewer.screenshot()
            page.get_by_role("checkbox", name="Outlines").press("Space")
            assert len({first, second, viewer.screenshot()}) == 3

            pacs.statuses.clear()
            press(page, "button", "Retry what is waiting")
            assert [one.Modality for one in pacs.wait_for(slices).values()] == ["SEG", "SR", "OT"]

            page.get_by_label("model is meant for this patient").press("Space")
            for name, answer in (("ascites", "y"), ("peritonitis", "no"), ("variceal_bleeding", "no")):
                tab_to(page, page.locator(f"select[name={name}]"))
                page.keyboard.type(answer)
            press(page, "button", "Save and re-issue")
            report = words(pacs.wait_for(slices, 5)["SR"])
            assert "ascites yes, peritonitis no, variceal bleeding no" in report
            page.reload()
            risk = re.search(r"2 years: (\d+%), estimated from images and clinical data", report)[1]
            expect(page.locator(".big")).to_have_text(risk)
            assert len(pacs.stored) == 5
            with page.expect_download() as download:
                page.get_by_role("link", name="report", exact=True).first.click()
            assert download.value.path().read_bytes() == (tmp_path / "data/results/1/v2/sr.dcm").read_bytes()
    assert len(hosts) == 1
    assert "SECRET" not in node.log.upper()


def test_the_demo_stays_up_with_a_login(page, tmp_path):
    command = [sys.executable, "-u", "-m", "dicom_node", "demo", "--keep"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(line for line in demo.stdout if line.startswith("The console is at")).split()[-1]
            log_in(page, url, "demo", demo.stdout.readline().split()[-1])
            expect(page.get_by_role("heading", level=1)).to_have_text("The node is working")
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
