"""How long the review page takes to show the next image, and to learn from an answer. It needs Chromium on PATH."""

import argparse
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.scale import edit, write_dataset, write_model

ANSWERS, REFITS = 60, 5
# From a key to the frame that shows another picture, in milliseconds.
ANSWER = """async key => {
  const shown = () => document.querySelector("#stage img"), before = shown(), start = performance.now();
  shown().dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await new Promise(requestAnimationFrame); while (shown() === before || !shown().complete);
  return performance.now() - start;
}"""


def measure(project: Path) -> None:
    command, start = ["coldshot", "review", "--no-browser", "--port", "0"], time.perf_counter()
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as tool:
        try:
            address = next(line for line in server.stdout or () if line.startswith("http"))
            print(f"start: {time.perf_counter() - start:.1f} s")
            page = tool.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            page.locator("#stage img").evaluate("image => image.decode()")
            waits, refits = [], []
            for number in range(ANSWERS):  # about three a second, so that it is always learning
                waits.append(page.evaluate(ANSWER, "12"[number % 2]))
                page.wait_for_timeout(300)
            for _ in range(REFITS + 1):
                start = time.perf_counter()
                page.evaluate(ANSWER, "1")
                page.get_by_text("saved", exact=True).element_handle(timeout=300_000)
                refits.append(time.perf_counter() - start)
        finally:
            server.send_signal(signal.SIGINT)
    print(f"next image: {median(waits):.0f} ms, at most {max(waits):.0f}; learnt after {median(refits[1:]):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=50_000)
    parser.add_argument("--classes", type=int, default=100)
    parser.add_argument("--project", type=Path, help="one of your own to time instead. It gets made-up labels")
    arguments = parser.parse_args()
    if arguments.project:
        return measure(arguments.project)
    with TemporaryDirectory() as folder:
        work, project = Path(folder), Path(folder, "project")
        os.environ |= {"COLDSHOT_CACHE_DIR": str(work / "cache"), "COLDSHOT_BATCH_SIZE": "256"}
        write_model(work / "model")
        write_dataset(work, arguments.images, 0, arguments.classes)
        flags = ["--images", "images", "--unlabelled", "--classes", "classes.txt", "--model", "model"]
        subprocess.run(["coldshot", "init", project, *flags], cwd=work, check=True)
        edit(project, "enabled: true", "enabled: false")
        subprocess.run(["coldshot", "run"], cwd=project, check=True)
        return measure(project)


if __name__ == "__main__":
    main()
