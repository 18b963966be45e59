"""report --format html, opened in headless Chromium."""
import os
import platform
import pty
import re
import shutil
import subprocess

import pytest

from made_profile import EXCLUSIVE_L3, add_rows, made_profile, partly_explained, server

CHASE = {"instructions": 100, "cycles": 9000, "stall_cycles": 8000, "stall_cycles.memory": 8000,
         "in_flight_cycles": 8000, "l1d.accesses": 100, "l1d.accesses.load": 100,
         "l1d.misses": 100, "l1d.misses.load": 100, "memory.reads": 100}
PLACES = [("walk", [("list.c", 2)], CHASE),
          ("main", [("list.c", 4)], {"instructions": 900, "cycles": 1000, "compute_cycles": 1000})]
MARKUP = "</script><script>document.title='ran'</script><!--<b>&amp;@FIGURES@"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1400,900"]


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, linefill):
        self.browser, self.linefill = browser, linefill

    def open(self, *words):
        self.linefill("report", *words, "--format", "html", "-o", "report.html")
        self.browser.get((self.linefill.folder / "report.html").as_uri())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return [" ".join(text.split()) for text in self.browser.execute_script(script, selector)]

    def text(self, selector):
        return self.texts(selector)[0]

    def press(self, selector, *keys):
        """Types at an element, and returns the text of the one that then has the focus."""
        codes = pytest.importorskip("selenium.webdriver").Keys
        target = self.browser.find_element("css selector", selector)
        for key in keys:
            target.send_keys(getattr(codes, key, key))
            target = self.browser.switch_to.active_element
        return " ".join(target.text.split())

    def script(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def box(self, selector):
        return self.script("return document.querySelector(arguments[0]).getBoundingClientRect()",
                           selector)

    def use_everything(self):
        """Presses every button, and picks every entry of every menu."""
        self.browser.execute_script("""
            for (const button of document.querySelectorAll("button")) button.click();
            for (const menu of document.querySelectorAll("select"))
                for (menu.selectedIndex = 0; menu.selectedIndex >= 0; menu.selectedIndex++)
                    menu.dispatchEvent(new Event("change"));""")


@pytest.fixture
def page(browser, linefill):
    browser.set_window_size(1400, 900)
    yield Page(browser, linefill)
    browser.execute_script("try { localStorage.clear() } catch {}")
    assert browser.get_log("browser") == []


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "list.c").write_text("while (p)\r\n    s += p->val;\r\n\r\nbuild();\r\n")
    return made_profile(tmp_path / "list.db", PLACES)


def test_the_figures_are_the_profiles(page, profile):
    page.open()
    assert page.text("h1") == "Waiting for memory 80% of the time"
    assert page.texts(".legend li") == ["dram 80%", "compute 10%"]
    assert page.texts(".place") == [
        "80% list.c:2walks += p->val; 100 l1d misses, 100% served by dram, one at a time."]
    assert page.texts(".link") == ["loads 100", "reads 100"]
    assert "moved 6.25 KiB mean 640 MB/s waited for 80%" in page.texts(".box")[-1]
    assert "90.0% 8 k 100 dram 100% 1.0 100 2 s += p->val;" in page.texts(".listing tr")
    assert page.texts(".flame button") == ["all", "prog", "walk", "main"]
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_keyboard_reaches_everything(page, profile):
    page.open()
    page.press("#tables th:last-child button", "ENTER")
    assert page.texts("#tables tbody a") == ["main", "walk"]
    assert page.press("#tables tbody a", "ENTER").endswith("4 build();")
    page.press("#tables input", "wal")
    assert page.texts("#tables tbody a") == ["walk"]
    assert page.press(".flame button", "DOWN", "DOWN", "RIGHT", "ENTER") == "main"
    assert page.texts(".flame button") == ["all", "prog", "main"]
    assert page.press(".flame button:last-child", "ESCAPE", "LEFT") == "walk"
    before = page.browser.execute_script("return getComputedStyle(document.body).color")
    page.press("#theme", "ENTER")
    assert page.browser.execute_script("return getComputedStyle(document.body).color") != before


def test_the_timeline_and_the_layout(page, profile):
    add_rows(profile, "moment", (900, 1000, 0), (100, 9000, 8000))
    add_rows(profile, "object",
             (1, "global", "nodes", None, None, None, 3200, 0, "struct <b>", 32, 0.25),
             (2, "none", "no data", None, None, None, 0, 0, None, 0, 0))
    add_rows(profile, "field", (1, 1, "next", "void *", 0, 8, None),
             (2, 1, "val", "long", 16, 8, CHASE), (3, 2, None, None, 0, 0, PLACES[1][2]))
    page.open()
    page.press(".canvas", "END")
    assert page.text("#timeline [aria-live]") == (
        "1 µs to 10 µs: waiting 89%, 90.0 cycles per instruction")
    assert "struct <b>: 32 B · 3.13 KiB in all · 25% of each" in page.text("#layouts")
    assert page.texts(".bytes > *") == ["next not seen", "val 90%"]
    assert page.browser.execute_script(
        "const {left, width} = document.querySelector('.bytes .heated').style;"
        "return [left, width]") == ["50%", "25%"]


def test_a_finding_leads_to_its_line_and_its_data(page, linefill, build):
    linefill("run", "--machine", "cortex-a7", build("tests/programs/two_loads.c"), 100000)
    finding = linefill.json("report", "--by", "process")["findings"][0]
    page.open()
    assert page.text(".kind") == finding["kind"] == "pointer-chase"
    assert page.text(".advice") in finding["text"]
    assert page.press(".place a", "ENTER").endswith("15 sum += node->value;")
    page.press(".place a[href^='#layouts']", "ENTER")
    assert page.text("#layouts strong") == "node"
    assert not re.search("NaN|undefined|null|Infinity", page.text("main"))


def test_users_text_stays_text(page, tmp_path):
    (tmp_path / "<img>.c").write_bytes(MARKUP.encode() + b"\xff\n")
    made_profile(tmp_path / "p.db", [(MARKUP, [("<img>.c", 1)], CHASE)], command=MARKUP,
                 module=("/<b>prog", "aa"))
    page.open()
    assert page.text("#tables tbody a") == page.text("#listings strong") == MARKUP
    assert page.text(".place code") == MARKUP + "\ufffd"
    page.use_everything()
    assert page.browser.title == MARKUP + " – linefill"
    assert page.texts("main script, img, b") == []


def test_a_recorded_profile_claims_no_more_than_it_has(page, tmp_path):
    made_profile(tmp_path / "p.db", [("???", [], {"samples": 30}), ("f", [], {"samples": 10})],
                 modelled=0, recorded=1, machine=None, machine_file=None, clock_hz=0, complete=0)
    page.open()
    assert page.texts(".place") == ["75% prog+0x1000movq 8(%rax), %rax", "25% progf"]
    assert "incomplete" in page.text(".alarm") and page.texts("#flow, .legend") == []
    page.use_everything()
    assert not re.search("NaN|undefined|null|Infinity", page.text("main"))


def test_an_empty_profile_has_a_page(page, tmp_path):
    made_profile(tmp_path / "p.db", [("f", [], {"cycles": 0})])
    page.open()
    assert "No cycles were counted" in page.text("#places")


def test_what_is_left_out_is_said(page, tmp_path):
    made_profile(tmp_path / "p.db", [(f"f{i}", [], {"cycles": 1}) for i in range(10000)])
    page.open()
    assert "the 1,000 of 10,000 rows with the most cycles, which is 10%" in page.text("#tables")
    assert "The 50 costliest of 10,000 functions" in page.text("#listings")
    assert "the 8,000 widest of 10,001 frames" in page.text("#flame")


def test_the_last_row_of_a_struct_is_to_scale_and_no_costly_object_is_left_out(page, profile):
    add_rows(profile, "object", (1, "global", "nodes", None, None, None, 800, 0, "node", 80, 0),
             (2, "global", "buffer", None, None, None, 4096, 0, None, 0, 0))
    add_rows(profile, "field", (1, 1, "head", "char[64]", 0, 64, None),
             (2, 1, "tail", "char[16]", 64, 16, PLACES[1][2]), (3, 2, None, None, 0, 0, CHASE))
    page.open()
    assert page.texts("#layouts option") == ["90.0% buffer", "10.0% nodes"]
    assert "no fields to draw" in page.text("#layouts")
    page.press("#layouts select", "DOWN")
    assert page.box(".bytes .heated")["width"] == pytest.approx(
        page.box(".bytes .unused")["width"] / 4, abs=3)


def test_a_long_type_loses_its_inner_template_arguments(linefill, profile):
    node = f"node<pair<{'allocator<char>, ' * 9}int>, 4>"
    add_rows(profile, "object", (1, "global", "map", None, None, None, 8, 0, node, 8, 0))
    add_rows(profile, "field", (1, 1, "a", None, 0, 4, CHASE),
             (2, 1, "b", None, 4, 4, PLACES[1][2]))
    assert "map, 8 B of node<pair<...>, 4>" in linefill("report", "--by", "object").stdout


def test_no_part_of_the_page_calls_victims_misses(page, tmp_path):
    made_profile(tmp_path / "p.db", [("f", [], EXCLUSIVE_L3)])
    page.open()
    assert "sent on 10 victims in 90" in page.text("#flow")
    assert "memory.reads" in page.texts("#tables th") and "l3.misses" not in page.text("main")


def test_views_have_urls_and_the_theme_lasts(page, profile):
    page.open()
    page.press("#theme", "ENTER")
    theme = page.text("#theme")
    page.press("#tables tbody tr:last-child a", "ENTER")
    page.press("#tables .choices button:nth-child(2)", "ENTER")
    page.script("localStorage.clear()")  # as Chromium now and then does to a local file's
    page.browser.refresh()
    assert [page.text(part) for part in ("#theme", "#listings strong", "#tables th")] == [
        theme, "main", "line"]
    page.browser.back()
    page.browser.back()
    assert (page.text("#listings strong"), page.text("#tables th")) == ("walk", "function")


def test_a_link_never_lands_on_another_instruction(page, tmp_path):
    path = made_profile(tmp_path / "p.db", [("f", [], {"cycles": 999 - i}) for i in range(400)])
    page.open()
    page.press("#tables .choices button:last-child", "ENTER")
    page.press("#tables .scroll + button", "ENTER")
    links = page.texts("#tables tbody a")
    assert len(page.texts("#tables tbody tr")) == 400 and links[-1] == "f+0x4ac"
    assert "14ac movq" in page.press("#tables tbody tr:nth-child(300) a", "ENTER")
    page.browser.get(f"{path.with_name('report.html').as_uri()}#listings?address=163c")
    assert "not in this page" in page.text("#listings") and page.texts(".sought") == []


def test_a_deep_flame_graph_keeps_its_controls_in_sight(page, tmp_path):
    path = made_profile(tmp_path / "p.db", [(f"f{i}", [], {"cycles": 10}) for i in range(1, 81)])
    add_rows(path, "call_path", *[(i, i - 1 or None, 0x1000 + 4 * (i - 2), i, 0, 10, 0)
                                  for i in range(1, 81)])
    page.open()
    page.press("#flame input", "f79")
    assert page.texts(".flame .matched") == ["f79"]
    page.press(".flame .matched", "ENTER")
    assert page.text(".readout").startswith("f79")
    assert 0 < page.box(".readout")["top"] < page.script("return innerHeight")
    assert "zoom" in page.browser.current_url
    page.press(".pinned button", "ENTER")
    assert "zoom" not in page.browser.current_url


def test_samples_are_not_claimed_for_objects(page, profile, tmp_path):
    add_rows(profile, "object", (1, "global", "a", None, None, None, 8, 0, None, 0, 0),
             (2, "global", "b", None, None, None, 8, 0, None, 0, 0))
    add_rows(profile, "field", (1, 1, "x", None, 0, 8, CHASE),
             (2, 2, "y", None, 0, 8, PLACES[1][2]))
    made_profile(tmp_path / "r.db", [("walk", [], {"samples": 30})], modelled=0, recorded=1)
    page.open(profile, "r.db")
    assert "measured" in page.texts("#tables th")
    page.browser.get(page.browser.current_url + "#tables?by=object")
    assert "measured" not in page.texts("#tables th, #layouts th")


def test_a_finding_in_a_stripped_program_has_its_address(page, linefill, build):
    linefill("run", "--machine", "cortex-a7", build("tests/programs/two_loads.c", "-s"), 100000)
    address = linefill.json("report")["findings"][0]["address"]
    page.open()
    assert page.text(".place a") == f"two_loads+{address}"
    assert address[2:] in page.press(".place a", "ENTER")


def test_the_page_of_a_trivial_program_is_small(linefill):
    linefill("run", "--machine", "zen3", "true")
    assert len(linefill("report", "--format", "html").stdout) < 400_000


def test_a_threaded_cpp_program_from_its_finding_and_back(page, linefill, build):
    linefill("run", "--machine", "cortex-a7",
             build("tests/programs/data/orders.cpp", "-std=c++17", compiler="g++"))
    for width in 800, 1280:
        page.browser.set_window_size(width, 900)
        page.open()
        page.press(".place a", "ENTER")
        assert page.text("#listings strong") == "shop::pricing::Pricer::total_price"
        assert "Called from shop::pricing::price_often" in page.text(".callers")
        assert page.script("""return [...document.querySelectorAll("#listings .scroll, .wide")]
            .every((node) => node.scrollWidth <= node.clientWidth)""")
        page.press(".callers a:last-child", "ENTER")
        assert "shop::pricing::Pricer::total_price" in page.texts(".flame .matched")
        page.browser.back()
        page.browser.back()
        page.press(".place a[href^='#layouts']", "ENTER")
        assert page.text("#layouts strong") == "_List_node<shop::pricing::Order>"
    page.press("#tables input", "Pricer::discount")
    assert page.texts("#tables tbody a") == ["shop::pricing::Pricer::total_price"]


def test_the_page_the_text_and_the_json_agree_on_a_recording(page, linefill):
    server(linefill.folder / "p.db")
    report, text = linefill.json("report"), " ".join(linefill("report").stdout.split())
    page.open()
    assert page.text("h1") == ("The kernel takes 45% of the time, memory ~27% and computing ~3%. "
                               "20% is unexplained. 5% was not sampled")
    assert report["verdict"]["text"] == page.text("h1") + "."
    assert page.texts(".legend li") == [
        f"{part} {'~' * (part in ('dram', 'compute'))}{share:.0%}"
        for part, share in report["verdict"]["split"].items()]
    assert page.texts(".legend li") == ["dram ~27%", "compute ~3%", "kernel 45%", "unsampled 5%",
                                        "unexplained 20%"]
    assert page.texts(".shares strong") == [f"{place['share']:.0%}" for place in report["places"]]
    assert page.texts(".shares strong") == ["40%", "30%", "20%", "5%", "5%"]
    assert [words.split(":")[0] for words in page.texts(".finding p:first-child")] == [
        "system-calls (40% of the time)", "pointer-chase (~27% of the time)"]
    assert [(finding["kind"], finding["share"]) for finding in report["findings"]] == [
        ("system-calls", pytest.approx(0.4)), ("pointer-chase", pytest.approx(0.27))]
    for finding, words in zip(report["findings"], page.texts(".finding p:first-child")):
        assert finding["text"].startswith(words.split("): ", 1)[1])
    for words in page.texts("h1, .finding p:not(.links), #summary > p, .where ~ .note"):
        assert words in text
    assert page.text(".readout").endswith("waiting ~27% of its time")
    assert "waited for ~27%" in page.texts(".box")[-1]
    assert all("~" in text for text in page.texts(".link .pair"))


def test_a_recordings_table_tells_measured_from_modelled_and_unknown(page, linefill):
    server(linefill.folder / "p.db")
    page.open()
    titles = page.texts("#tables thead th")
    writev, walk = (dict(zip(titles, page.texts(f"#tables tbody tr:nth-child({row}) td")))
                    for row in (1, 2))
    wanted = ["share", "cycles", "waiting", "stall_cycles", "instructions"]
    assert [writev[title] for title in wanted] == ["45.0%", "450 M", "?", "?", "?"]
    assert [walk[title] for title in wanted] == ["30.0%", "300 M", "~90%", "~270 M", "~3 M"]
    assert (writev["kernel_cycles"], writev["blocked_seconds"]) == ("450 M", "250 ms")
    page.use_everything()
    assert not re.search("NaN|undefined|null|Infinity", page.text("main"))


def test_unexplained_code_keeps_its_place_beside_a_finding_and_has_no_false_zero(page, tmp_path):
    partly_explained(tmp_path / "p.db")
    page.open()
    assert page.text(".place") == "56% waiting ? list.c:4parse No window ran this code."
    assert page.texts(".place .kind") == ["pointer-chase"]
    assert page.texts("#tables tbody tr:first-child td")[:6] == [
        "parse (prog)", "56.0%", "700 M", "?", "?", "?"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="windows need x86-64")
def test_a_recording_sees_both_fields_of_a_node(page, linefill, build, needs_perf, needs_ptrace):
    """The first load waits for the line, so the load of `next` gets hardly any samples."""
    linefill("record", "--overhead", "99", "--machine", "zen3", build("examples/list.c"))
    page.open()
    fields = {text.split()[0]: text for text in page.texts(".bytes > *")}
    assert "not seen" not in fields["next"] + fields["value"]
    assert any(re.fullmatch(r"\d+ \{", row) for row in page.texts(".listing tr"))


def test_a_note_is_a_warning_above_the_figures(page, profile):
    add_rows(profile, "note", ("Samples were lost. Raise `ulimit -l`.",))
    page.open()
    assert page.texts(".warning") == ["Note: Samples were lost. Raise ulimit -l."]
    assert page.texts(".warning code") == ["ulimit -l"]
    assert page.box(".warning")["bottom"] <= page.box("#summary .bar")["top"]


@pytest.mark.parametrize("argument, names", [
    ("", ["sum<int>()", "sum<float>()"]), ("90" + "x" * 90, ["sum #1", "sum #2"])])
def test_instantiations_have_their_own_names_and_callers(page, tmp_path, argument, names):
    linked = ["main", "of_ints", "of_floats", *(f"_Z3sumI{type}{argument}Evv" for type in "if")]
    own = [1, 2, 3, 600, 400]
    path = made_profile(tmp_path / "p.db", [(name, [("sum.h", 1)], {"cycles": cycles})
                                            for name, cycles in zip(linked, own)])
    add_rows(path, "call_path", *[(i, caller, caller and 0xffc + 4 * caller, i, 0, own[i - 1], 0)
                                  for i, caller in enumerate([None, 1, 1, 2, 3], 1)])
    page.open()
    assert page.texts("#listings option")[:2] == [f"59.6% {names[0]}", f"39.8% {names[1]}"]
    assert page.texts("#tables tbody a")[:2] == page.texts(".where > span")[:2] == names
    assert page.text(".callers") == "Called from of_ints 100% · Its call paths"
    page.press("#listings select", "DOWN")
    assert page.text(".callers") == "Called from of_floats 100% · Its call paths"
    assert page.press(".callers a:last-child", "ENTER") == names[1]
    page.press("#tables .choices button:nth-child(2)", "ENTER")
    assert page.texts("#tables tbody .wide")[:2] == [f"sum.h:1 sum ({name})" for name in names]


def test_stripped_code_names_its_file_once(page, tmp_path):
    made_profile(tmp_path / "p.db", [("???", [], CHASE)])
    page.open()
    assert page.text("#listings .code > p") == "??? in prog"


def test_a_tables_sort_is_in_the_url(page, profile):
    add_rows(profile, "object", (1, "global", "nodes", None, None, None, 32, 0, "node", 16, 0))
    add_rows(profile, "field", (1, 1, "z", None, 0, 8, CHASE),
             (2, 1, "a", None, 8, 8, PLACES[1][2]))
    page.open()
    assert page.press("#layouts th.text button", "ENTER") == "field"
    page.press("#tables th:last-child button", "ENTER")
    page.browser.refresh()
    assert page.texts("#tables tbody a") == ["main", "walk"]
    assert page.text("#tables [aria-sort=descending]") == "instructions"
    assert page.texts("#layouts tbody .wide") == ["a", "z"]
    page.browser.back()
    assert page.texts("#tables tbody a") == ["walk", "main"]


def test_the_focus_follows_a_link(page, profile):
    page.open()
    assert page.press("nav a[href^='#tables']", "ENTER", "TAB") == "function"


def test_a_link_brings_a_deep_frame_into_sight(page, tmp_path):
    own = [1] * 79 + [1000]
    path = made_profile(tmp_path / "p.db",
                        [(f"f{i}", [], {"cycles": cycles}) for i, cycles in enumerate(own, 1)])
    add_rows(path, "call_path", *[(i, i - 1 or None, 0x1000 + 4 * (i - 2), i, 0, cycles, 0)
                                  for i, cycles in enumerate(own, 1)])
    page.open()
    page.press(".callers a:last-child", "ENTER")
    frame = page.box(".flame .matched")
    assert page.box(".pinned")["bottom"] <= frame["top"]
    assert frame["bottom"] <= page.script("return innerHeight")
    assert page.text(":focus") == "f80"


def test_the_page_fits_a_phone(page, linefill, build):
    linefill("run", "--machine", "cortex-a7",
             build("tests/programs/data/orders.cpp", "-std=c++17", compiler="g++"))
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False})
    try:
        page.open()
        too_wide = page.script("""return [document.documentElement, ...document.querySelectorAll(
            "header, section")].filter((node) => node.scrollWidth > node.clientWidth)
            .map((node) => node.id || node.tagName)""")
        code = page.box(".listing .hot .wide")
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert too_wide == []
    assert code["width"] > 180 and code["right"] <= 360


def test_a_terminal_gets_a_file_instead(linefill, profile):
    reader, terminal = pty.openpty()
    done = subprocess.run([linefill.path, "report", "--format", "html"], cwd=linefill.folder,
                          stdout=terminal, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(reader)
    os.close(terminal)
    assert "saved list.html" in done.stderr
    assert profile.with_suffix(".html").read_text() == linefill("report", "--format=html").stdout


def test_missing_page_files_are_an_error(linefill, profile, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "old.html").write_text("old")
    linefill.path = shutil.copy(linefill.path, tmp_path / "bin")
    assert "page.html" in linefill("report", "--format=html", "-o", "old.html", status=1).stderr
    assert (tmp_path / "old.html").read_text() == "old"
