"""Makes one threshold serve all footage: each find is judged again, and against the others."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from crossview_core.arrays import Array
from crossview_core.geometry import as_boxes, box_sizes
from wearer_id.perception.reading import Reading

OPINION_WEIGHT = 0.35
LEAST_SCORE = 0.2
BEST_FEW, USUAL_BEST, LOWEST_BEST = 3, 1.3, 0.2
LEVEL_WEIGHT = 0.4
COMPANY_WEIGHT, USUAL_COMPANY, OWN_COMPANY = 0.22, 3.0, 0.7
SIZE_STD, ODD_SIZE_WEIGHT = 0.45, 0.9
DWARFED, DWARFED_LOG_ODDS = 2.2, 0.8


def rescored(readings: list[Reading], in_context: bool, from_above: bool) -> list[Reading]:
    """With the reader's opinion added, and without those that nothing speaks for."""
    log_odds = logit(np.clip([reading.person.score for reading in readings], 1e-3, 1 - 1e-3))
    log_odds += OPINION_WEIGHT * np.array([reading.person_logit for reading in readings])
    if in_context and readings:
        log_odds = _in_context(
            log_odds, as_boxes([reading.person.box for reading in readings]), from_above
        )
    return [
        reading._replace(person=replace(reading.person, score=score))
        for reading, score in zip(readings, expit(log_odds).tolist(), strict=True)
        if score > LEAST_SCORE
    ]


def _in_context(log_odds: Array, boxes: Array, from_above: bool) -> Array:
    # Hard footage lowers every score, so the best finds show what a person scores here.
    best = max(np.sort(log_odds)[-BEST_FEW:].mean(), LOWEST_BEST)
    log_odds = log_odds - LEVEL_WEIGHT * (best - USUAL_BEST)
    # Whoever stands nearer than a person cannot be far smaller. Bottles on a table are.
    sizes, soles = np.log(box_sizes(boxes)), boxes[:, 1] + boxes[:, 3]
    dwarfed = (sizes - sizes[:, None] > np.log(DWARFED)) & (soles < soles[:, None])
    log_odds -= DWARFED_LOG_ODDS * (dwarfed & (log_odds > 1)).any(axis=1)
    # A find is likelier among people of its own size than alone.
    alike = np.exp(-(((sizes[:, None] - sizes) / SIZE_STD) ** 2) / 2) - np.eye(len(sizes))
    if from_above:
        # There, everybody is about as far away as the clearest finds.
        clear = np.interp(expit(log_odds), (0.6, 0.85), (0, 1))
        share = (alike @ clear + OWN_COMPANY) / np.minimum(clear.sum() - clear + OWN_COMPANY, 8)
        log_odds += ODD_SIZE_WEIGHT * np.log(np.minimum(2 * share, 1))
    company = alike @ np.interp(expit(log_odds), (0.38, 0.68), (0, 1)) + OWN_COMPANY
    return log_odds + COMPANY_WEIGHT * np.log(company / (USUAL_COMPANY + OWN_COMPANY))
