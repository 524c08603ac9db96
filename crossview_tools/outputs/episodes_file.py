"""episodes.csv: a row for each spell of a co-interest person, written as it ends."""

import csv
from pathlib import Path

from crossview_core.scene import Episode

EPISODES_FILE = "episodes.csv"


class EpisodesFile:
    def __init__(self, path: Path, start: float) -> None:
        self._file = path.open("x", buffering=1, newline="", encoding="utf-8")
        self._rows, self._start = csv.writer(self._file), start
        self._rows.writerow(["id", "start_s", "end_s", "confidence", "watchers"])

    def announce(self, episode: Episode) -> None:
        if episode.ended:
            numbers = (episode.start - self._start, episode.end - self._start, episode.confidence)
            watchers = " ".join(map(str, episode.watchers))
            self._rows.writerow([episode.id, *(f"{number:.3f}" for number in numbers), watchers])

    def close(self) -> None:
        self._file.close()
