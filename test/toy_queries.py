"""Queries of coloured blocks, in which each of PEN's branches has one thing to find out."""

import numpy as np

from crossview_lab.pen.queries import Queries, save_queries

# Far enough apart to survive the colour casts of training.
COLOURS = np.uint8(40 + 180 * np.vstack([np.eye(3), 1 - np.eye(3)]))


def toy_queries(folder, size, count, seed, anybody_wears=True):
    """The wearer is the one whom the body picture lacks, and stands under the matched line."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    queries = [_query(size, 3, number, rng) for number in range(count)]
    for query in queries:
        query["candidate_wears"] &= anybody_wears
    save_queries(queries, folder / "toy.safetensors")
    return Queries(folder)


def _query(size, people, number, rng):
    frame, crop, wearer = size.frame, size.crop, rng.integers(people)
    colours = rng.permutation(COLOURS)[:people, None, None]
    crops = np.broadcast_to(colours, (people, crop, crop, 3))
    slots = np.zeros((5, crop, crop, 3), np.uint8)
    slots[: people - 1] = np.delete(crops, wearer, axis=0)
    silhouettes, lines = np.zeros((people, frame, frame), np.uint8), np.zeros((2, frame, frame))
    exo = np.zeros((frame, frame, 3), np.uint8)
    for person, columns in enumerate(np.array_split(np.arange(frame), people)):
        silhouettes[person][frame // 2 :, columns] = 255
        exo[frame // 2 :, columns] = colours[person]
        lines[1][frame // 2 :: 4, columns] = 255 * (person == wearer)
    wears = np.arange(people) == wearer
    return {
        "scene": np.array([number]),
        "count": np.array([people]),
        "ego": lines[1][None, ..., None].repeat(3, axis=3).astype(np.uint8),
        "exo": exo[None],
        "seen_people": slots[None],
        "lines": lines[None].astype(np.uint8),
        "ghost_lines": rng.permuted(lines, axis=2)[None].astype(np.uint8),
        "candidate_crop": crops,
        "candidate_silhouette": silhouettes,
        "candidate_identity": rng.integers(8, size=people),
        "candidate_likeness": np.insert(
            np.eye(people - 1, 5, dtype=bool), wearer, np.arange(5) >= people - 1, 0
        ),
        "candidate_wears": wears,
        "candidate_overlap": wears.astype(float),
    }
