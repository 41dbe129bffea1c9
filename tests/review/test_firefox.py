"""Both pages in a second engine, from the first key to the report of the next run."""

import shutil
from pathlib import Path

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from reviewing import answers, review

# Marionette needs the program itself, and not a script that starts it.
FOUND = [Path(found).resolve() for found in map(shutil.which, ("firefox", "firefox-esr")) if found]
PROGRAM = next((str(found) for found in FOUND if found.with_name("application.ini").exists()), None)
# Whatever Firefox would fetch for itself goes to a closed port. Loopback is never sent through a proxy.
PREFS = {"network.proxy.type": 1, "network.proxy.socks": "127.0.0.1", "network.proxy.socks_port": 9}
PREFS |= {"network.proxy.failover_direct": False, "network.proxy.allow_bypass": False, "network.dns.disabled": True}


@pytest.fixture
def firefox(tmp_path):
    browser = Marionette(bin=PROGRAM, headless=True, port=0, gecko_log=str(tmp_path / "gecko.log"), prefs=PREFS)
    browser.start_session()
    yield browser
    browser.quit(in_app=False)
    browser.cleanup()


@pytest.mark.skipif(not PROGRAM, reason="there is no Firefox on PATH")
def test_answers_by_keyboard_reach_the_report(folder_project, firefox):
    def until(condition):
        Wait(firefox, timeout=60).until(lambda _: firefox.execute_script(f"return {condition}", sandbox=None))

    def press(*keys):
        until("document.querySelector('main:not([hidden]) img') && [...document.images].every(image => image.complete)")
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()

    with review(folder_project) as served:
        firefox.navigate(served.address)
        press(*"owl", Keys.ENTER)
        press("0")
        press(">")
        until("!document.getElementById('grid').hidden")
        tiles = len(firefox.find_elements(By.CSS_SELECTOR, "#tiles img"))
        press(Keys.ENTER)
        until("document.getElementById('saved').textContent == 'saved'")
    labels = [row["label"] for row in answers(folder_project)]
    assert (labels[:2], len(labels)) == (["snowy/owl", "none"], 2 + tiles)

    folder_project.repro(torch=False)
    firefox.navigate((folder_project.root / "results/main/report.html").as_uri())
    until("document.querySelectorAll('.card').length == 41")
    firefox.find_element(By.PARTIAL_LINK_TEXT, "have your own label").click()
    until(f"document.querySelectorAll('.card').length == {folder_project.metrics()['images']['given']}")
    firefox.go_back()
    until("document.querySelectorAll('.card').length == 41 && document.getElementById('show').value == ''")
