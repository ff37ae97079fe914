"""The report as a reader meets it in Chromium: its controls, a phone's width, and paper."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import declare_family, mixed_table, task_table
from playwright.sync_api import expect, sync_playwright
from sklearn import metrics

import harness
from harness.present.across import rank_runs

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!--"
DESKTOP, PHONE, A4 = 1280, 390, 688  # the last is A4 within the page's margins
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
# What is wrong with the layout, in words.
FAULTS = """() => {
  const faults = [], page = document.documentElement.clientWidth;
  const shown = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  for (const each of shown("main :not(svg *), nav *")) {
    const text = each.textContent.slice(0, 40);
    if (each.getBoundingClientRect().right > page + 1) faults.push(`off the page: ${text}`);
    if (each.matches("td, pre, .table") && each.scrollWidth > each.clientWidth + 1)
      faults.push(`clipped: ${text}`);
    if (each.matches("td") && /^[\\d.,-]+$/.test(text)) {
      const range = new Range();
      range.selectNodeContents(each);
      if (range.getClientRects().length > 1) faults.push(`broken number: ${text}`);
    }
  }
  for (const plot of shown(".plot")) {
    const svg = plot.querySelector(":scope > svg"), frame = plot.getBoundingClientRect();
    if (!svg?.ariaLabel || svg.role !== "img") { faults.push("no named chart"); continue; }
    if (/NaN|undefined|Infinity/.test(svg.outerHTML)) faults.push(`bad number: ${svg.ariaLabel}`);
    if (12 * svg.getScreenCTM().a < 11) faults.push(`small text: ${svg.ariaLabel}`);
    const labels = shown(":scope > text", svg).filter((text) => text.textContent);
    const boxes = labels.map((text) => text.getBoundingClientRect());
    boxes.forEach((a, n) => {
      if (a.left < frame.left - 2 || a.right > frame.right + 2 || a.bottom > frame.bottom + 2)
        faults.push(`cut label: ${labels[n].textContent}`);
      const touches = (b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
      if (boxes.slice(n + 1).some(touches)) faults.push(`labels touch: ${labels[n].textContent}`);
    });
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on any error or request in the page."""
    context, troubles = browser.new_context(offline=True), []
    context.grant_permissions(["clipboard-read", "clipboard-write"])

    def visit(path, width=DESKTOP):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda r: r.is_navigation_request() or troubles.append(r.url))
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert not troubles


@pytest.fixture(scope="module")
def boards(browser, binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")

    def quick(name, table, **options):
        given = {"families": "tree,gaussian_nb", "trials": 1, "folds": 3, "untuned": False}
        given |= {"target": "y", "name": name, "out": folder, "workers": 0, "quiet": True}
        return harness.run(table, **given | options)

    random = np.random.default_rng(0)
    y = np.append(np.arange(600) % 29, [29] * 4)
    centres = np.vstack([3 * random.normal(size=(29, 3)), [0, 0, 0]])
    goods = pd.DataFrame(centres[y] + random.normal(size=(604, 3)), columns=["长", "宽", "高"])
    goods = goods.assign(y=[f"第{label}类商品" for label in y])
    goods.iloc[600:, :3] = goods.iloc[:4, :3] + 0.01  # hidden among four other classes
    marked = mixed_table(classes=("好评", MARKUP)).rename(columns={"a": MARKUP})
    held = mixed_table(text=False).assign(part=["train"] * 110 + ["test"] * 50)
    prices = task_table("regression", text=False).assign(w=np.arange(160) % 5 + 1)
    prices["y"] *= 1e6
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        declare_family("broken", "raise ValueError('cannot open /home/ann/weights.bin')")
        families = "tree,gaussian_nb,broken"
        return {
            "binary": binary,
            "goods": quick("商品", goods, metric="log_loss", families=families),
            "marked": quick("<b>x</b>", marked),
            "held": quick("held", held, split_column="part"),
            "nothing": quick("nothing", held.drop(columns="part"), families="broken"),
            "prices": quick(
                "prices", prices[:120], families="tree,linear", weight="w", test=prices[120:]
            ),
            "other": quick("other", mixed_table(seed=1, text=False)),
        }


@pytest.fixture(scope="module")
def reports(boards, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    groups = {name: [board] for name, board in boards.items() if name != "other"}
    groups["several"] = [boards[name] for name in ("marked", "held", "other")]
    groups["unlike"] = [boards["held"], boards["nothing"], boards["goods"]]
    return {
        name: harness.write_report(own, folder / f"{name}.html") for name, own in groups.items()
    }


def panel_of(page, family):
    page.locator(".ranking:visible tr", has=page.get_by_role("link", name=family)).first.click()
    panel = page.locator(".panel:visible")
    expect(panel.locator(".summary b")).to_have_text(family)
    return panel


def column(table, number):
    return table.locator(f"tbody tr:not(.divider) > :nth-child({number})").all_inner_texts()


def test_the_first_screen_says_what_is_predicted_and_what_to_use(visit, reports, binary):
    page = visit(reports["binary"])
    for words in ("whether “y” is", "harmonic mean of precision and recall", binary.verdict):
        expect(page.get_by_text(words).first).to_be_in_viewport()
    leader = page.locator(".ranking .leader")
    expect(leader).to_contain_text(binary.best.family)
    expect(leader).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    assert page.locator(".references a").all_inner_texts() == ["auto", "blend", "baseline"]


def test_clicking_any_row_shows_its_own_mistakes_settings_and_code(visit, reports, binary):
    page = visit(reports["binary"])
    for family in ("knn", "blend", "baseline", binary.best.family):
        panel, own = panel_of(page, family), binary.predictions.query("family == @family")
        expect(panel.locator(".summary")).to_be_in_viewport()
        matrix = metrics.confusion_matrix(own["actual"], own["predicted"])
        cells = panel.get_by_role("img", name="Confusion matrix").locator("svg text")
        assert sorted(map(int, cells.all_text_contents())) == sorted(matrix[matrix > 0])
        expect(panel.get_by_role("img", name="ROC curve")).to_be_visible()
        settings = panel.locator("section", has_text="Its settings and code").inner_text()
        assert all(name in settings for name in [*binary[family].params, "def build_pipeline"])
        panel.get_by_role("button", name="Copy code").click()
        expect(panel.get_by_role("button", name="Copied")).to_be_visible()
        code = page.evaluate("navigator.clipboard.readText()")
        assert code.startswith(f'"""{family} on mixed') and compile(code, "best.py", "exec")


def test_the_threshold_moves_and_its_numbers_are_right(visit, reports, binary):
    panel = panel_of(page := visit(reports["binary"]), "logistic")
    own = binary.predictions.query("family == 'logistic'")
    truth, proba = own["actual"] == "yes", np.stack(own["proba"])[:, 1]
    box, slider = panel.get_by_role("spinbutton"), panel.get_by_role("slider")

    def assert_reads(threshold):
        called = proba >= threshold
        cleared, alarms, missed, found = metrics.confusion_matrix(truth, called).ravel()
        readings = list(map(float, panel.locator(".controls dd").all_inner_texts()))
        expected = metrics.recall_score(truth, called), metrics.precision_score(truth, called)
        assert readings[:2] == pytest.approx(expected, abs=6e-4)
        assert readings[-4:] == [found, missed, alarms, cleared]
        assert float(box.input_value()) == pytest.approx(threshold, rel=1e-3)

    start = binary.table.set_index("family").loc["logistic", "threshold"]
    assert_reads(start)
    slider.fill("0.2")
    assert_reads(0.2)
    slider.press("ArrowRight")
    assert 0.2 < float(box.input_value()) <= 0.21
    box.fill("0.75")
    box.press("Enter")
    assert_reads(0.75)
    panel.get_by_role("img", name="Moving the threshold").click(position={"x": 120, "y": 90})
    assert float(box.input_value()) < 0.4
    assert_reads(float(box.input_value()))
    panel.get_by_role("button", name="Reset").click()
    assert_reads(start)

    page.get_by_role("img", name="Score, with").locator("circle").first.hover()
    leader = binary.table.iloc[0]
    expect(page.locator(".tip:visible")).to_have_text(f"{leader.family}: {leader.score:.4f}")


def test_sorting_keeps_the_reference_rows_apart(visit, reports, binary):
    ranking = visit(reports["binary"]).locator(".ranking")
    ranking.get_by_role("button", name="Family").click()
    names = [name.rstrip(" *") for name in column(ranking, 2)]
    assert names == [*sorted(binary.ranked), "auto", "baseline", "blend"]
    ranking.get_by_role("button", name="#").click()
    ranks = [int(rank) for rank in column(ranking, 1) if rank]
    assert ranks == sorted(ranks) and len(ranks) > 9


def test_many_classes_a_failed_family_and_a_loss(visit, reports, boards):
    page, board = visit(reports["goods"]), boards["goods"]
    own = board.predictions.query("family == @board.best.family")
    assert "第29类商品" not in set(own["predicted"])
    expect(page.locator(".warning").first).to_contain_text("“第29类商品”")
    expect(page.locator(".warning").first).to_be_in_viewport()
    expect(page.get_by_text("Lower is better").first).to_be_in_viewport()
    labels = page.get_by_role("img", name="Confusion matrix").locator(":scope > text")
    assert all(labels.all_text_contents().count(name) == 2 for name in board.classes)
    expect(page.get_by_role("slider")).to_have_count(0)
    expect(panel_of(page, "broken")).to_contain_text("cannot open weights.bin")
    assert "/home/ann" not in page.content()


def test_a_hold_out_run_speaks_of_no_outer_folds(visit, reports):
    text = visit(reports["held"]).locator("main").inner_text()
    assert "scored once on the test rows" in text and "of the 50 scored rows" in text
    assert "outer fold" not in text and "One more search" not in text


def test_a_phone_shows_a_regressions_test_scores_and_every_rows_errors(visit, reports, boards):
    page, board = visit(reports["prices"], PHONE), boards["prices"]
    shown = page.locator(".ranking .leader .kept").inner_text().replace(",", "")
    assert float(shown) == pytest.approx(board.table["test_score"][0], rel=1e-3)
    expect(page.locator(".ranking .leader .kept")).to_be_visible()
    dots = panel_of(page, "baseline").get_by_role("img", name="Predicted against actual")
    expect(dots.locator("circle")).to_have_count(120)


def test_markup_in_the_data_stays_text(visit, reports, boards):
    page = visit(reports["marked"])
    panel = panel_of(page, boards["marked"].ranked[1])  # a packed one
    assert MARKUP in column(panel.locator("table").first, 1)
    assert MARKUP in panel.locator("thead").nth(1).text_content()
    assert page.title() == "<b>x</b>: model ranking"
    expect(page.locator("img, h1 b")).to_have_count(0)


def test_several_runs_have_ranks_methods_and_a_way_back(visit, reports, boards):
    page = visit(reports["several"])
    comparison = rank_runs([boards[name].run for name in ("marked", "held", "other")], mixed=True)
    ranks, first = page.locator("table.shaded"), comparison.table["family"][0]
    assert list(map(float, column(ranks, 2))) == comparison.ranks.loc[first].tolist()
    page.get_by_role("button", name="Copy methods").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert comparison.methods_sentence in page.evaluate("navigator.clipboard.readText()")

    title = page.locator("h1:visible")
    ranks.get_by_role("link", name="held").click()
    expect(title).to_have_text("held")
    page.get_by_role("link", name="Methods").click()
    expect(page.get_by_role("heading", name="Methods")).to_be_in_viewport()
    page.get_by_role("combobox").select_option(label="other")
    expect(title).to_have_text("other")
    expect(title).to_be_in_viewport()
    panel_of(page, "baseline")
    page.reload()
    expect(page.locator(".panel:visible .summary b")).to_have_text("baseline")
    page.get_by_role("link", name="All datasets").click()
    expect(title).to_have_text("3 runs")
    page.go_back()
    expect(title).to_have_text("other")


def test_runs_that_cannot_be_compared_still_share_a_page(visit, reports):
    page = visit(reports["unlike"])
    expect(page.locator(".verdict:visible")).to_contain_text("different metrics")
    page.get_by_role("link", name="nothing").click()
    expect(page.locator(".verdict:visible")).to_have_text("No family has a score.")


@pytest.mark.parametrize(
    "name", ["binary", "goods", "marked", "held", "nothing", "prices", "several"]
)
def test_nothing_is_clipped_or_crowded_on_a_desk_a_phone_or_paper(visit, reports, name):
    page = visit(reports[name])
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    for width, media in ((DESKTOP, "screen"), (PHONE, "screen"), (A4, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        assert page.evaluate(FAULTS) == [], f"at {width} pixels"


def test_a_printed_page_has_its_fold_outs_and_every_line_of_code(visit, reports, binary):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, from Poppler")
    page = visit(reports["binary"], PHONE)
    code = page.locator("pre.copied").text_content()
    page.pdf(path="r.pdf", format="A4")
    subprocess.run(["pdftotext", "-raw", "r.pdf"], check=True)
    printed = re.sub(r"\s", "", Path("r.txt").read_text("utf-8"))
    for line in filter(str.isascii, code.splitlines()):
        assert re.sub(r"\s", "", line) in printed
    for value in binary.table["specificity"]:  # the last column of the widest table
        assert f"{value:.4f}" in printed
    assert "Searchspaces" in printed and "n_neighbors:1," in printed
    expect(page.locator("details[open]")).to_have_count(0)
