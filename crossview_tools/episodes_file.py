"""episodes.csv: a row for each spell of a co-interest person, written as it ends."""

import csv
from pathlib import Path

from co_interest.episodes import Episodes
from crossview_core.scene import Attention, Episode

EPISODES_FILE = "episodes.csv"


class EpisodesFile:
    def __init__(self, path: Path, start: float) -> None:
        self._file = path.open("x", buffering=1, newline="", encoding="utf-8")
        self._rows, self._episodes, self._start = csv.writer(self._file), Episodes(), start
        self._rows.writerow(["id", "start_s", "end_s", "confidence", "watchers"])

    def write(self, attention: Attention) -> None:
        self._add(self._episodes.update(attention))

    def end_all(self) -> None:
        self._add(self._episodes.flush())

    def close(self) -> None:
        self.end_all()
        self._file.close()

    def _add(self, episodes: list[Episode]) -> None:
        for episode in (episode for episode in episodes if episode.ended):
            numbers = (episode.start - self._start, episode.end - self._start, episode.confidence)
            watchers = " ".join(map(str, episode.watchers))
            self._rows.writerow([episode.id, *(f"{number:.3f}" for number in numbers), watchers])
