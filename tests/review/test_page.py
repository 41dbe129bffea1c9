"""The review page, by keyboard, in headless Chromium."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from browsers import ODD
from reviewing import answers, review

expect.set_options(timeout=60_000)
ARRIVED = "[...document.querySelectorAll('main:not([hidden]) img')].map(image => image.complete)"


def press(page, *keys):
    """Once the pictures are there, as a person would. Returns the hash of the first."""
    expect(image := page.locator("main:visible img").first).to_be_visible()
    while not all(page.evaluate(ARRIVED)):
        page.wait_for_timeout(10)
    shown = image.get_attribute("src").rpartition("/")[2]
    for key in keys:
        page.keyboard.press(key)
    return shown


def saved(page, project):
    expect(page.locator("#saved")).not_to_contain_text("…")
    return {row["sha256"]: row["label"] for row in answers(project)}


def test_each_key_gives_its_label_and_a_run_reads_them_back(folder_project, visit):
    project, ids = folder_project, {"cat": "cat", "dog": "dog", "snowy owl": "snowy/owl", f"{ODD}</script>": "odd"}
    with review(project) as served:
        page, expected = visit(served.address), {}
        for key, place in (("Enter", 0), ("2", 1)):
            press(page)
            name = page.locator("#options button span").nth(place).inner_text()
            expected[press(page, key)] = ids[name]
        expected |= {press(page, *"OWL", "Enter"): "snowy/owl", press(page, "0"): "none", press(page, "?"): "unsure"}
        undone = press(page, "Enter")
        page.reload()
        press(page, "Control+z")
        assert saved(page, project) == expected
        assert press(page, "+") == undone
        expect(page.locator("dialog img")).to_have_attribute("src", f"picture/original/{undone}")
        page.keyboard.press("Escape")
        expected[press(page, *"zzz", "Enter", "Escape", *"do", "Enter")] = "dog"
        assert (saved(page, project), expected[undone]) == (expected, "dog")
        expect(page.locator("#counts")).to_have_text("6 of 40 answered.")

        press(page, ">")
        expect(page.locator("#grid")).to_be_visible()
        label = ids[page.locator("#class option:checked").inner_text().rpartition(" (")[0]]
        odd, *rest = [image.get_attribute("src").rpartition("/")[2] for image in page.locator("#tiles img").all()]
        press(page, "Space", "Enter")
        expect(page.locator("#notes")).to_contain_text("not")
        assert press(page, "0") == odd
        assert saved(page, project) == expected | dict.fromkeys(rest, label) | {odd: "none"}
        page.keyboard.press("Control+z")
        page.keyboard.press("Control+z")
        assert saved(page, project) == expected
        assert page.title().endswith("coldshot review")
    project.repro(torch=False)
    given = {row["prediction"] or "none" for row in project.table() if row["given"] == "true"}
    assert given == set(expected.values()) - {"unsure"}


def test_an_audit_in_two_tabs_shows_no_guess_and_ends_with_the_accuracy(folder_project, visit):
    with review(folder_project) as served:
        pages = [visit(served.address) for _ in range(2)]
        for page in pages:
            page.click("text=Audit")
            page.evaluate("location.hash = 'mode=audit&size=5'")
            expect(page.locator("#counts")).to_have_text("0 of 5 audited.")
        press(pages[0], "Enter")
        assert "%" not in pages[0].inner_text("body")
        for number, page in enumerate([pages[0], pages[0], pages[1], pages[1], pages[0]]):
            expect(page.locator("#counts")).to_have_text(f"{number} of 5 audited.")
            press(page, "1")
        expect(pages[0].locator("#end")).to_contain_text("are right")
    assert [(row["purpose"], row["label"], row["guess"]) for row in answers(folder_project)] == [
        ("audit", "cat", "")
    ] * 5


def test_an_answer_that_a_killed_server_missed_is_saved_by_the_next(folder_project, visit):
    with review(folder_project) as served:
        page = visit(served.address)
        image = press(page)
        page.route(
            "**/state",
            lambda route: (
                served.process.kill() or route.abort() if "none" in route.request.post_data else route.continue_()
            ),
        )
        press(page, "0")
        expect(page.locator("#problem")).to_contain_text("Not saved yet")
        page.keyboard.press("Enter")
    with review(folder_project, "--port", str(urlsplit(served.address).port)) as again:
        page = visit(again.address)
        press(page)
        assert saved(page, folder_project) == {image: "none"}
