import json

import cv2
import numpy as np
import pytest
import torch
from torch import nn

from crossview_core.errors import InputError
from crossview_lab.labels import read_labels
from crossview_lab.simulation.assets import built_in_assets
from crossview_lab.teaching.side_reader import train_side_reader
from crossview_lab.teaching.teach import teach
from crossview_lab.training import loop
from crossview_lab.training.detector import train_detector
from crossview_lab.training.job import Job
from crossview_lab.training.material import Sources
from crossview_lab.training.reader import train_reader
from crossview_lab.training.train import Inputs, train_network
from crossview_tools import DEMO
from crossview_tools.api import pictures_of
from crossview_tools.evaluation import read_records
from wearer_id.perception.models.detector import DetectorNetwork
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import SHIPPED, load_weights, save_weights


def job_in(folder, effort=1):
    folder.mkdir(exist_ok=True)
    return Job(Runtime.choose("cpu"), 0, effort, folder)


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_S", 0)
    steps_run = []

    def train(folder, stop_at=None):
        torch.manual_seed(0)
        network = nn.Sequential(nn.Dropout(0.2), nn.Linear(3, 1))

        def loss_of(step, rng):
            if step == stop_at:
                raise KeyboardInterrupt
            steps_run.append(step)
            return (network(torch.tensor(rng.random((4, 3))).float()) - 1).square().mean()

        loop.optimise(network, loss_of, 10, 0.1, job_in(tmp_path / folder))
        return network[1].weight

    with pytest.raises(KeyboardInterrupt):
        train("broken", stop_at=6)
    resumed = train("broken")
    assert steps_run == list(range(10))
    assert torch.equal(resumed, train("whole"))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """The demo's fixed view, labelled with every second person only, and then by the teachers."""
    folder, (_, pictures) = tmp_path_factory.mktemp("taught"), next(pictures_of(DEMO))
    true = [
        {"box": p["box"]} for p in next(read_records(DEMO / "truth.jsonl.gz"))["views"]["fixed1"]
    ]
    cv2.imwrite(str(folder / "a.png"), pictures["fixed1"][..., ::-1])
    (folder / "given.json").write_text(json.dumps([{"image": "a.png", "people": true[::2]}]))
    teach(folder / "given.json", folder, "cpu")
    return true, read_labels(folder / "labels.json")


def test_the_teachers_add_missed_people_with_masks_and_directions(taught):
    true, [labelled] = taught
    assert len(true[::2]) < len(labelled.boxes) <= len(true)
    assert any(person.get("mask") and "yaw_deg" in person for person in labelled.people)


@pytest.mark.parametrize("train", [train_detector, train_reader, train_side_reader])
def test_each_trainer_builds_the_network_that_ships(opengl, tmp_path, taught, train):
    assets = built_in_assets(np.random.default_rng(0))
    sources = assets if train is train_side_reader else Sources(assets, 3 * taught[1], [])
    network, scores = train(sources, job_in(tmp_path, 0.0002))
    assert scores and np.isfinite(list(scores.values())).all()
    name = train.__name__.removeprefix("train_")
    save_weights(network, tmp_path / "new")
    assert (tmp_path / "new").stat().st_size == (SHIPPED / f"{name}.safetensors").stat().st_size


def write_set(folder, form, count=2):
    """Pictures of red discs, which the shipped detector takes for nobody. Returns the boxes too."""
    rng = np.random.default_rng(0)
    images = folder / {"mot": "img1"}.get(form, "images")
    for part in (images, folder / "labels", folder / "gt"):
        part.mkdir(parents=True)
    boxes = [(20 + 40 * int(rng.integers(3)), 20 + 40 * (n % 2), 28, 28) for n in range(count)]
    for n, (x, y, w, h) in enumerate(boxes):
        picture = rng.integers(90, 130, (128, 160, 3), np.uint8)
        cv2.imwrite(
            str(images / f"{n}.png"), cv2.circle(picture, (x + 14, y + 14), 14, (0, 0, 255), -1)
        )
        if form == "yolo":
            line = f"0 {(x + w / 2) / 160} {(y + h / 2) / 128} {w / 160} {h / 128}"
            (folder / f"labels/{n}.txt").write_text(f"2 .5 .5 .1 .1\r\n{line}\r\n")
    if form == "mot":
        lines = [f"{n + 1},1,{','.join(map(str, box))},1,1,1" for n, box in enumerate(boxes)]
        (folder / "gt/gt.txt").write_text("\n".join([*lines, "1,2,5,5,5,5,0,3,1"]))
    if form != "coco":
        return folder, boxes
    coco = {
        "categories": [{"id": 3, "name": "car"}, {"id": 5, "name": "Person"}],
        "images": [{"id": n + 7, "file_name": f"{n}.png"} for n in range(count)],
        "annotations": [
            {"image_id": n + 7, "category_id": 5, "bbox": b} for n, b in enumerate(boxes)
        ]
        + [{"image_id": 7, "category_id": 3, "bbox": [1, 1, 9, 9]}],
    }
    (folder / "coco.json").write_text(json.dumps(coco))
    return folder / "coco.json", boxes


@pytest.mark.parametrize("form", ["coco", "yolo", "mot"])
def test_every_label_form_gives_the_people_alone(tmp_path, form):
    labels, boxes = write_set(tmp_path, form)
    pictures = read_labels(labels)
    assert np.allclose([picture.boxes for picture in pictures], [[box] for box in boxes])
    assert pictures[1].load()[boxes[1][1] + 14, boxes[1][0] + 14].tolist() == [255, 0, 0]


def test_labels_of_a_missing_picture_are_refused(tmp_path):
    labels, _ = write_set(tmp_path, "coco")
    (tmp_path / "images/1.png").unlink()
    with pytest.raises(InputError, match=r"1\.png"):
        read_labels(labels)


def test_fine_tuning_learns_the_users_people(tmp_path):
    labels, _ = write_set(tmp_path / "set", "yolo", count=18)
    scores = train_network("detector", tmp_path / "out", Inputs(labels=labels), effort=0.07)
    assert scores["people_f_before"] < 0.5 < 0.8 < scores["people_f"]
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["detector.safetensors"]
    load_weights(DetectorNetwork(), "detector", tmp_path / "out")
    with pytest.raises(InputError, match="exists"):
        train_network("detector", tmp_path / "out", Inputs(labels=labels))
