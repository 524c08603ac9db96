import pytest

from crossview_core.errors import InputError
from crossview_core.rig import load_rig

RIG = "cameras:\n  me: {role: body, video: a.mp4}\n  7: {role: top, topic: /x}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_paths_are_relative_to_the_file_and_top_leads(tmp_path, encoding):
    (tmp_path / "rig.yaml").write_text(RIG.replace("\n", "\r\n"), encoding=encoding)
    rig = load_rig(tmp_path / "rig.yaml")
    assert rig.cameras["me"].video == tmp_path / "a.mp4"
    assert rig.ranked == ["7", "me"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cameras: {a: {role: top, vidoe: x}}", ["cameras.a", "'vidoe'", "'video'?", "topic"]),
        ("camera: {}", ["'camera'", "'cameras'?"]),
        ("cameras: {a: {role: drone, video: x}}", ["role", "'top'", "'drone'"]),
        ("cameras: {a: {video: x}}", ["cameras.a.role", "top, fixed or body"]),
        ("cameras: {a: {role: top}}", ["no source"]),
        ("cameras: {a: {role: top, people: p.txt}}", ["size"]),
        ("cameras: {a: {role: body, video: x, hfov_deg: 300}}", ["hfov_deg", "240"]),
        ("fps: .nan\ncameras: {a: {role: top, video: x}}", ["fps"]),
        (
            "cameras:\n  a: {role: top, video: x}\n  a: {role: body, video: y}",
            ["line 3", "duplicate"],
        ),
        ("cameras: [", ["not valid YAML"]),
        ("", ["cameras"]),
    ],
)
def test_a_wrong_rig_gives_one_helpful_line(tmp_path, text, expected):
    (tmp_path / "rig.yaml").write_text(text)
    with pytest.raises(InputError) as error:
        load_rig(tmp_path / "rig.yaml")
    assert "\n" not in str(error.value)
    assert [part for part in expected if part not in str(error.value)] == []


def test_capitals_quotes_and_a_turn_the_other_way_are_read_as_meant(tmp_path):
    (tmp_path / "rig.yaml").write_text("cameras: {a: {role: Body, topic: a, rotate: '-90'}}")
    camera = load_rig(tmp_path / "rig.yaml").cameras["a"]
    assert (camera.role, camera.rotate) == ("body", 270)
