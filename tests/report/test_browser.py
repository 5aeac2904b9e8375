"""The fullest report, with names that look like code, in headless Chromium."""

import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from planted_results import finish, plant

SUBJECT, NAME = "$a_$<b>", "=</script><img src=x>&{}"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with chdir(folder):
        arguments = plant(
            groups=[["01", SUBJECT], ["03"]],
            name=NAME,
            features=["freq", "smtm"],
            models=["ridge", "lagged-ridge", "mlp", "banded-ridge", "1-lstm20"],
            seeds=2,
            repeats=True,
            inside=[("freq", "1-lstm20")],
        )
        finish(arguments)
    return folder / "results"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser, results):
    """Every test fails on a console message, an error or a request."""
    page, seen, address = browser.new_page(), [], (results / "report.html").as_uri()
    page.on("console", lambda message: seen.append(message.text))
    page.on("pageerror", seen.append)
    page.on("request", lambda request: request.url.startswith("data:") or seen.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert seen == [address]


def column(page, n):
    return page.locator(f"#electrodes tbody td:nth-child({n})").all_inner_texts()


def test_every_part_is_there_and_every_figure_loads(page):
    assert {
        *("Memory or non-linearity?", "Noise ceiling", "Seeds", "Unique and shared variance"),
        *("Integration times", "Receptive fields", "Learning curves"),
    } <= set(page.locator("h3").all_inner_texts())
    assert "4.0% unique to freq, 1.0% unique to smtm and 5.0% shared" in page.inner_text(
        "#findings"
    )
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.links].every(a => document.querySelector(a.hash))")


def test_the_table_sorts_filters_and_turns_pages(page, results):
    page.select_option("#fit", label="ridge on smtm")
    scores = pd.read_csv(results / "encoding/scores.tsv", sep="\t")
    r = np.sort(scores.query("features == 'smtm' and model == 'ridge'")["r"])
    np.testing.assert_allclose(np.float64(column(page, 5)), r[::-1][:12], atol=5.1e-4)
    page.get_by_role("button", name="r ▼", exact=True).click()
    page.click("#next")
    np.testing.assert_allclose(np.float64(column(page, 5)), r[12:], atol=5.1e-4)
    assert page.is_disabled("#next")

    page.select_option("#fit", "best")
    page.check("#only-significant")
    assert column(page, 7) == ["yes"] * 9
    page.fill("#search", SUBJECT.upper())
    assert column(page, 1) == [SUBJECT] * 3
    page.fill("#search", "nobody")
    assert page.inner_text("#position") == "No electrode matches."


def test_choosing_an_electrode_draws_its_own_response(page, results):
    page.fill("#search", "sub-1-0 &4")
    page.click("#electrodes tbody tr")
    assert page.inner_text("#chosen") == f"sub-1-0: {NAME.format(4)}"
    for trace, (file, variable) in enumerate(
        [("datasets/1.nc", "response"), ("fits/1/freq/1-lstm20.nc", "prediction")]
    ):
        if trace:
            features = page.locator("#legend span").nth(1).inner_text().split()[-1]
            file = file.replace("freq", features)
        path = page.locator(".trace").nth(trace).get_attribute("d")
        drawn = [float(point.split()[1]) for point in path[1:].split("L")]
        stored = xr.load_dataset(results / "encoding" / file)[variable][..., :200, 4]
        assert np.corrcoef(drawn, stored.values.ravel()[:200])[0, 1] < -0.999  # y points down
    page.check("#same-height")
    assert page.locator(".trace").nth(1).get_attribute("d") != path
    captions = page.locator("#fields figcaption").all_inner_texts()
    assert [caption.split(" of ")[0] for caption in captions] == [
        "Receptive field",
        "Gradient receptive field",
    ]


def test_names_stay_text(page, results):
    assert page.locator("main b, img[src=x]").count() == 0
    assert "$a_$&lt;b&gt;" in (results / "figures/map-subjects-1.svg").read_text()
    for table in "encoding/scores.tsv", "tables/electrodes.tsv":
        assert pd.read_csv(results / table, sep="\t")["electrode"][0] == f"'{NAME.format(0)}"
