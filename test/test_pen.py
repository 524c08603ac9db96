import json
from itertools import islice

import cv2
import numpy as np
import pytest
import torch
from test_commands import crossview
from toy_queries import toy_queries

from crossview_core.errors import InputError
from crossview_core.inputs.recording import Recording
from crossview_core.mask import Mask
from crossview_core.people import Person, View
from crossview_core.step import Shot, Step
from crossview_lab.pen.baselines import BASELINES
from crossview_lab.pen.comparison import outcomes
from crossview_lab.pen.instants import Recordings
from crossview_lab.pen.preparing import Preparer, prepare
from crossview_lab.pen.stages import PLANS, Stage, Trainer
from crossview_lab.pen.tf2023 import Tf2023
from crossview_lab.training.job import Job
from crossview_tools import DEMO
from crossview_tools.evaluation import read_records
from wearer_id.pen.inputs import drawn_lines
from wearer_id.pen.lines import DinoMatcher, LineMatches, StoredMatches
from wearer_id.pen.network import Pen, Samples
from wearer_id.pen.scorer import PenScorer, load_pen
from wearer_id.pen.size import PAPER, SMALL, Size, size_of
from wearer_id.perception.runtime import Runtime
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings

CPU = Runtime(torch.device("cpu"), torch.float32)
TINY = Size(crop=16, frame=48, width=64, layers=1, heads=4, hidden=64)


def test_the_papers_size_has_its_shapes():
    with torch.device("meta"):
        pen = Pen(PAPER)
        assert pen.personal.encoder(torch.empty(6, 3, 224, 224)).shape == (6, 768)
        assert pen.environmental.encoder(torch.empty(2, 5, 224, 224)).shape == (2, 768)
        fused = pen.fusions(torch.empty(4, 768), torch.empty(4, 768))
    assert {name: tuple(logits.shape) for name, logits in fused.items()} == dict.fromkeys(
        ("add", "concat", "pen"), (4,)
    )
    assert [pen.fusions.joined[n].weight.shape for n in (0, 2, 4)] == [
        (256, 1536),
        (64, 256),
        (1, 64),
    ]
    assert 176e6 < sum(weight.numel() for weight in pen.parameters()) < 179e6
    assert (size_of(pen.state_dict()), size_of(Pen(SMALL).state_dict())) == (PAPER, SMALL)


def test_the_papers_size_learns():
    """Each branch and the fusions, from random weights, on two candidates."""
    torch.manual_seed(0)
    pen, pair, wears = Pen(PAPER), torch.arange(2), torch.tensor([1.0, 0])
    crops = torch.tensor([1.0, -1]).view(2, 1, 1, 1).expand(2, 3, 224, 224)
    seen = torch.stack([crops[1], *[torch.full_like(crops[0], -2)] * 4])[None]
    samples = Samples(seen, crops, crops, torch.zeros(1, 2, 224, 224), 0 * pair, pair, 0 * pair)

    def loss():
        logits = torch.stack(list(pen(samples).values()))
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, wears.expand_as(logits))

    (before := loss()).backward()
    for branch in (pen.personal, pen.environmental):
        assert branch.encoder.conv_proj.weight.grad.abs().max() > 0
    torch.optim.SGD(pen.parameters(), 0.05).step()
    with torch.no_grad():
        assert loss() < before


def accuracy(queries, score):
    with torch.no_grad():
        scores = torch.cat([score(batch) for batch in queries.batches(CPU)])
    return outcomes(queries, scores.numpy())[:, 0].mean()


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toys")
    return toy_queries(folder / "a", TINY, 640, 0), toy_queries(folder / "b", TINY, 100, 1)


def test_staged_training_teaches_both_branches_and_every_fusion(toys, tmp_path):
    torch.manual_seed(0)
    epochs = {"likeness": 5, "personal attention": 3, "environmental branch": 3}
    plan = {name: Stage(epochs.get(name, 1), 16, 1e-3) for name in PLANS[SMALL]}
    pen = Pen(TINY)
    Trainer(toys[0], plan, Job(CPU, 0, 1, tmp_path)).train_pen(pen)
    for name in ("personal", "environmental", "add", "concat", "pen"):
        assert accuracy(toys[1], lambda batch, name=name: pen(batch.samples)[name]) > 0.75, name


def test_ghosts_teach_the_environmental_branch_to_doubt_a_familiar_face(tmp_path):
    """Nobody is ever the wearer here, so looks alone would do."""
    queries, doubts = toy_queries(tmp_path / "q", TINY, 200, 2, anybody_wears=False), []
    for ghosts in (False, True):
        torch.manual_seed(0)
        pen, progress = Pen(TINY), tmp_path / str(ghosts)
        progress.mkdir()
        trainer = Trainer(
            queries, {"environmental branch": Stage(6, 16, 2e-3)}, Job(CPU, 0, 1, progress)
        )
        trainer.train_environmental(pen, ghosts)
        batch, branch = next(queries.batches(CPU)), pen.environmental
        with torch.no_grad():
            doubts.append(
                branch.head(branch(batch.samples._replace(lines=batch.ghost_lines)))
                .sigmoid()
                .mean()
            )
    assert doubts[0] < 0.05 and 0.2 < doubts[1] < 0.6


@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_lowers_its_loss(toys, tmp_path, name):
    torch.manual_seed(0)
    network, batch = BASELINES[name](TINY, False).eval(), next(toys[1].batches(CPU))
    before = network.loss(batch).item()
    Trainer(toys[0], {"baseline": Stage(0.25, 8, 1e-3)}, Job(CPU, 0, 1, tmp_path)).train_baseline(
        network
    )
    assert network.loss(batch).item() < 0.97 * before
    assert network(batch).shape == batch.wears.shape


def test_lines_match_between_a_picture_and_its_shifted_self():
    picture = next(Recording(DEMO).steps()).shots["fixed1"].picture
    pictures = {"a": picture[:, 120:], "b": picture[:, :-120], "blank": 0 * picture}
    shifted, blank = DinoMatcher(CPU).match("1", pictures, [("a", "b"), ("blank", "b")])
    errors = np.linalg.norm((shifted.exo - shifted.ego).mean(axis=1) - (120, 0), axis=1)
    assert len(errors) > 20 and np.median(errors) < 15
    assert not len(blank.confidence)


def test_a_users_own_matches_are_read_and_drawn_as_bright_as_they_are_sure(tmp_path):
    (tmp_path / "7").mkdir()
    np.savez(
        tmp_path / "7/me-gate.npz",
        ego=[[[0, 50], [200, 50]]],
        exo=[[[10, 0], [10, 40]]],
        confidence=[0.5],
    )
    [matches] = StoredMatches(tmp_path).match("7", {}, [("me", "gate")])
    ego, exo = drawn_lines(matches, [(200, 100), (40, 40)], 112)
    assert ego[56].tolist() == exo[:, 28].tolist() == [128] * 112
    assert not drawn_lines(LineMatches(*(part[:0] for part in matches)), [(9, 9)] * 2, 112).any()
    with pytest.raises(InputError, match=r"8/me-gate\.npz"):
        StoredMatches(tmp_path).match("8", {}, [("me", "gate")])


@pytest.fixture(scope="module")
def instant():
    return next(islice(Recordings((DEMO,)).instants(DEMO), 5, None))


def test_a_step_is_scored_as_its_queries_are_and_each_crop_is_encoded_once(instant, tmp_path):
    views = {
        name: View(
            instant.cameras[name].role,
            0,
            (960, 540),
            [Person(m.box, track=id, mask=m) for id, m in masks.items()],
        )
        for name, masks in instant.masks.items()
    }
    settings = WearerSettings(device="cpu", plain=True)
    scorer, encoded = PenScorer(settings), []
    scorer._network.personal.encoder.register_forward_hook(
        lambda _, __, out: encoded.append(len(out))
    )
    scores = scorer.score(instant.step, views)
    people = [
        len(view.people) if view.role != "body" else min(len(view.people), 5)
        for view in views.values()
    ]
    assert len(encoded) == 1 and encoded[0] <= sum(people) + 1

    class One:
        parts, instants = staticmethod(lambda: [0]), staticmethod(lambda _: [instant])

    queries, pen = prepare(Preparer(One, SMALL, settings), tmp_path / "q"), load_pen(None).eval()
    with torch.no_grad():
        trained_on = torch.cat([pen(batch.samples)["pen"] for batch in queries.batches(CPU)])
    assert [logit for row in scores.values() for logit in row.values()] == pytest.approx(
        trained_on.tolist(), abs=0.01
    )


@pytest.mark.parametrize("method", ["pen", "fused"])
def test_the_pipeline_takes_pens_evidence(instant, method):
    rig = Recording(DEMO).rig
    step = Step(
        0, {name: Shot.of(0, instant.step.shots[name].picture) for name in ("fixed1", "body1")}
    )
    pipeline = WearerPipeline(rig, WearerSettings(method=method, forced_choice=True))
    pipeline._pen.score = lambda step, views: {
        "body1": {
            ("fixed1", p.track): 99.0 * (n == 2) for n, p in enumerate(views["fixed1"].people)
        }
    }
    scene = pipeline.update(step)
    assert scene.wearers["body1"].id == scene.views["fixed1"].people[2].id


@pytest.fixture(scope="module")
def tf2023(tmp_path_factory):
    """Six frames of the demo, laid out as that data set's lists expect."""
    folder, rows = tmp_path_factory.mktemp("tf"), []
    pairs = zip(Recording(DEMO).steps(), read_records(DEMO / "truth.jsonl.gz"), strict=True)
    for step, truth in islice(pairs, 0, None, 10):
        wearer, name = truth["wearers"]["body1"]["id"], f"{step.number:05}"
        labels = np.zeros((540, 960), np.uint8)
        for person in truth["views"]["fixed1"]:
            pixels = Mask.from_coco(person["mask"]).pixels()
            labels[pixels] = person["id"]
            cv2.imwrite(str(folder / f"22_T_{name}_{person['id']}.png"), pixels * np.uint8(255))
        cv2.imwrite(str(folder / f"22_T_{name}.png"), labels)
        for camera, source in (("T", "fixed1"), (wearer, "body1")):
            cv2.imwrite(
                str(folder / f"22_{camera}_{name}.jpg"), step.shots[source].picture[..., ::-1]
            )
        people = "".join(str(person["id"]) for person in truth["views"]["fixed1"])
        rows.append(["22", f"{name}.jpg", "T", str(wearer), people])
    (folder / "list.json").write_text(json.dumps(rows))
    return folder / "list.json", str(folder / "{scene}_{camera}_{frame}")


def test_tf2023_masks_may_be_per_person_or_label_images(tf2023):
    path, stem = tf2023
    sources = [
        Tf2023.read(path, stem + ".jpg", stem + masks) for masks in ("_{person}.png", ".png")
    ]
    first, second = (next(source.instants(source.parts()[0])) for source in sources)
    assert first.masks == second.masks and len(first.masks["T"]) >= 6
    assert (first.name, len(first.wearers)) == ("22/00001", 1)
    with pytest.raises(InputError, match="may hold"):
        Tf2023.read(path, "{picture}", "")
    with pytest.raises(InputError, match="no TF2023 list"):
        Tf2023.read(DEMO / "rig.yaml", "", "")


def test_train_then_eval_on_a_tf2023_list(tf2023, tmp_path):
    path, stem = tf2023
    source = ("--tf2023", path, "--tf2023-pictures", stem + ".jpg", "--tf2023-masks", stem + ".png")
    done = crossview("train", "pen", *source, "--out", tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["pen.safetensors"], done.stderr
    result = json.loads(crossview("eval-wearers", *source, "--weights", tmp_path, "--json").stdout)
    methods = result["methods"]
    assert result["queries"] == 6 and {"personal", "add", "pen", "fused"} < methods.keys()
    assert methods["layout"]["accuracy"] >= 0.5 > 2 * methods["random"]["accuracy"]
    assert methods["layout"]["ego_rate"] > 0.6
