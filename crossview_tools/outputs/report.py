"""report.html: a run on one page that opens offline."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from jinja2 import Environment, PackageLoader

from crossview_core.drawing import person_colour
from crossview_core.rig import Rig
from crossview_core.safe_files import write_whole
from crossview_core.scene import Attention, Episode
from crossview_tools.outputs.annotated_video import VIDEO_FILE
from crossview_tools.outputs.portraits import Portraits

REPORT_FILE = "report.html"
JOINED_S = 0.5
"""Spells of one wearer with less than this between them are shown as one."""


@dataclass
class _Spell:
    id: int
    start: float
    end: float


class Report:
    def __init__(self, rig: Rig, start: float) -> None:
        self._rig, self._start, self._end, self._steps = rig, start, 0.0, 0
        self.portraits = Portraits()
        self._worn: dict[str, list[_Spell]] = {
            n: [] for n, c in rig.cameras.items() if c.role == "body"
        }
        self._episodes: list[Episode] = []
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def write(self, attention: Attention) -> None:
        scene = attention.scene
        self._end, self._steps = scene.t - self._start, self._steps + 1
        self.portraits.wanted.update(cip.id for cip in attention.cips)
        for name, view in scene.views.items():
            self._counts[name].update(frames=1, people=len(view.people), placed=name in scene.poses)
        for name, wearer in scene.wearers.items():
            if wearer.id is None:
                continue
            self.portraits.wanted.add(wearer.id)
            spells = self._worn[name]
            if not spells or spells[-1].id != wearer.id or self._end - spells[-1].end > JOINED_S:
                spells.append(_Spell(wearer.id, self._end, self._end))
            spells[-1].end = self._end

    def announce(self, episode: Episode) -> None:
        if episode.ended:
            times = {"start": episode.start - self._start, "end": episode.end - self._start}
            self._episodes.append(replace(episode, **times))  # type: ignore[arg-type]

    def save(self, path: Path, title: str, warnings: list[str], scores: dict[str, float]) -> None:
        roles: dict[int, list[str]] = defaultdict(list)
        for camera, spells in self._worn.items():
            for person in dict.fromkeys(spell.id for spell in spells):
                roles[person].append(f"wears {camera}")
        episodes = sorted(self._episodes, key=lambda episode: episode.start)
        for person in dict.fromkeys(episode.id for episode in episodes):
            roles[person].append("is watched")
        pages = Environment(loader=PackageLoader("crossview_tools", "outputs"), autoescape=True)
        page = pages.get_template("report.html").render(
            title=title,
            video=VIDEO_FILE,
            seconds=max(self._end, 1e-3),
            steps=self._steps,
            worn=self._worn,
            episodes=episodes,
            lanes=_lanes(episodes),
            roles=roles,
            portrait=self.portraits.data_url,
            colour=lambda person: "#" + bytes(person_colour(person)).hex(),
            cameras={
                name: (camera.role, self._counts[name])
                for name, camera in self._rig.cameras.items()
            },
            warnings=warnings,
            scores=scores,
        )
        write_whole(path, page.encode(errors="replace"))


def _lanes(episodes: list[Episode]) -> list[list[Episode]]:
    """Episodes that overlap go on separate lines."""
    lanes: list[list[Episode]] = [[]]
    for episode in episodes:
        free = [lane for lane in lanes if not lane or lane[-1].end < episode.start]
        if not free:
            lanes.append([])
        (free or lanes[-1:])[0].append(episode)
    return lanes
