"""episodes.csv, the results bag, the report, and the comparison's tables."""

import csv
import html
import json
import re
import shutil
import subprocess

import pytest
from rosbags.highlevel import AnyReader
from test_commands import crossview, records, simulated

from crossview_core.messages import read_scene
from crossview_core.topics import token
from crossview_tools.evaluation import evaluate

NAME = "<img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A recording in which a camera's name is markup, and its results."""
    recording, out = (
        simulated(tmp_path_factory.mktemp("boxes"), seconds=15),
        tmp_path_factory.mktemp("out"),
    )
    renamed = recording / "renamed.yaml"
    renamed.write_text((recording / "rig.yaml").read_text().replace("  body2:", f'  "{NAME}":'))
    crossview("run", recording, "--out", out / "plain", "--bag")
    crossview("run", renamed, "--out", out / "renamed")
    return recording, out / "plain", out / "renamed"


def test_episodes_say_who_when_and_watched_by_whom(run):
    with (run[1] / "episodes.csv").open() as file:
        first, second = csv.DictReader(file)
    assert list(first) == ["id", "start_s", "end_s", "confidence", "watchers"]
    times = [float(row[key]) for row in (first, second) for key in ("start_s", "end_s")]
    assert times == pytest.approx([2.2, 7.6, 9.7, 14.9], abs=0.8)
    assert len(first["watchers"].split()) >= 4
    assert int(first["id"]) == records(run[1])[50]["cip"][0]["id"]


def test_the_bag_holds_the_results_with_their_own_definitions(run):
    with AnyReader([run[1] / "results_bag"]) as reader:
        read = [(c.topic, reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()]
    scenes = [read_scene(message) for topic, message in read if topic == "/wearer_id/scene"]
    expected = records(run[1])
    assert [scene.t for scene in scenes] == pytest.approx([record["t"] for record in expected])
    assert [scene.wearers["body1"].id for scene in scenes] == [
        r["wearers"]["body1"]["id"] for r in expected
    ]
    assert [message.ended for topic, message in read if topic.endswith("episodes")] == [
        False,
        True,
    ] * 2


def test_a_results_bag_is_never_replaced_while_it_is_the_input(run):
    crossview("run", run[0], "--out", run[0].parent / "x", "--no-video", "--bag")
    rig = run[0].parent / "x/results_bag/rig.yaml"
    shutil.copytree(run[0], rig.parent, dirs_exist_ok=True)
    done = crossview("run", rig, "--out", run[0].parent / "x", "--overwrite")
    assert "is an input" in done.stderr and rig.exists()


def test_the_report_has_scores_and_needs_no_network(run):
    page = (run[1] / "report.html").read_text()
    assert "wearer_accuracy" in page and "wears body1" in page and "is watched" in page
    assert "http" not in page


def test_in_a_browser_names_stay_text_and_a_click_seeks_the_video(run):
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium")
    clicking = """<script>addEventListener("load", () => {
        const spell = [...document.querySelectorAll(".lane button")].at(-1);
        spell.click();
        document.body.dataset.result = JSON.stringify([document.title, document.images.length,
            +spell.dataset.t, video.currentTime, video.videoWidth, document.body.innerText]);
    })</script>"""
    (page := run[2] / "clicked.html").write_text((run[2] / "report.html").read_text() + clicking)
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
    command = [
        browser,
        "--headless",
        "--no-sandbox",
        *offline,
        f"--user-data-dir={run[2]}/b",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    title, images, wanted, reached, width, text = json.loads(
        html.unescape(dom.split('data-result="')[1].split('"')[0])
    )
    assert (title.startswith("crossview"), images, width) == (True, 0, 1280)
    assert reached == pytest.approx(wanted, abs=0.01) and wanted > 8
    assert f"Wearer of {NAME}" in text


@pytest.mark.parametrize("name", ["cam 3", "3", "a__b", "é", NAME])
def test_any_name_gets_a_topic_of_its_own(name):
    assert re.fullmatch("[a-z](_?[A-Za-z0-9])*", token(name)) and token(name) != token(name + " ")
    assert token("body_1") == "body_1"


def test_compare_prints_the_papers_tables_and_agrees_with_eval(run, tmp_path):
    done = crossview("compare", run[0], "--json", "--plot", tmp_path / "curve.svg")
    tables = json.loads(done.stdout)
    methods = {name: row["all F"] for name, row in tables["method"].items()}
    assert methods["online"] == pytest.approx(evaluate(run[1], run[0] / "truth.jsonl.gz")["cip_f"])
    assert methods["online"] > max(methods["paper"], methods["motion"])
    assert tables["method"]["fusion + voting"]["body F"] > tables["method"]["random"]["body F"]
    assert (
        tables["ablation"]["full"] == tables["method"]["paper"] == tables["parameter"]["delta 0.5"]
    )
    assert len({str(row) for row in tables["ablation"].values()}) >= 5
    assert tables["parameter"]["delta 0.45"]["all R"] >= tables["parameter"]["delta 0.55"]["all R"]
    assert sum(row["answers"] for row in tables["wearer confidence"].values()) == sum(
        role == "body" for record in records(run[1]) for role in record["roles"].values()
    )
    assert (tmp_path / "curve.svg").stat().st_size > 10_000
