"""The paper's tables and its precision-recall curve, for any recordings with truth."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from co_interest.pipeline import InterestPipeline
from co_interest.settings import InterestSettings
from crossview_core.results import to_record
from crossview_lab.cip import baselines, timing
from crossview_lab.cip.ablations import ablations, motion
from crossview_lab.cip.multi_ego import multi_ego
from crossview_lab.cip.observed import Observed
from crossview_lab.cip.picks import Method, Pick, answers, precision_recall_f, streamed, tally
from crossview_tools.scoring import Scorer

Rows = Mapping[str, Mapping[str, float | None]]
PAPER = InterestSettings(method="paper")
VARIED = {
    "window_s": (25 / 30, 50 / 30, 75 / 30),
    "theta_deg": (40, 45, 50),
    "delta": (0.45, 0.5, 0.55),
}
HEADLINES = (
    "wearer_accuracy",
    "wearer_wrong_rate",
    "link_f",
    "link_body_fixed_f",
    "link_fixed_fixed_f",
    "look_error_deg",
    "cip_f",
)
CURVE_POINTS = 40


class Comparison:
    def __init__(self, recordings: Sequence[Sequence[Observed]]) -> None:
        self._recordings = recordings
        self._steps = [step for steps in recordings for step in steps]

    def tables(self) -> Iterator[tuple[str, Rows]]:
        yield from self._of_defaults()
        if not any(step.truth["cip"] for step in self._steps):
            return
        in_body_views = self._baselines()
        yield (
            "method",
            {
                name: self._row(method, all_views=name not in in_body_views)
                for name, method in (in_body_views | _ground_methods()).items()
            },
        )
        yield "ablation", {name: self._row(method) for name, method in ablations(PAPER).items()}
        yield (
            "parameter",
            {
                f"{key} {value:.3g}": self._row(_method(method="paper", **{key: value}))
                for key, values in VARIED.items()
                for value in values
            },
        )

    def plot(self, path: Path) -> None:
        """In body views, where every method answers."""
        from matplotlib import colormaps
        from matplotlib.figure import Figure

        axes = Figure((6.4, 4.8), layout="constrained").subplots()
        axes.set_prop_cycle(color=colormaps["tab20"](np.r_[0:20:2, 1:20:2]))
        curves = {
            "online": _method(min_confidence=0.02),
            "paper": _method(method="paper", delta=0),
            "paper, as coded": _method(method="paper", variant="code", delta=0),
        }
        role = "body" if any(step.scene.wearers for step in self._steps) else "all"
        for name, method in (_ground_methods() | self._baselines() | curves).items():
            picks = self._picks(method)
            levels = [pick.confidence for step in picks for pick in step] or [0]
            quantiles = np.linspace(0, 0.98, CURVE_POINTS) if name in curves else [0]
            points = [
                precision_recall_f(self._counts(picks, least), role)
                for least in np.quantile(levels, quantiles)
            ]
            precision, recall, _ = zip(*points, strict=True)
            axes.plot(recall, precision, "-" if name in curves else "o", label=name)
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
        axes.set_title(f"Co-interest persons in {role} views")
        axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.get_figure(root=True).savefig(path, dpi=130)  # type: ignore[union-attr]

    def _of_defaults(self) -> Iterator[tuple[str, Rows]]:
        roles: dict[str, Any] = {}
        scorer, false = Scorer(roles), 0
        cip_answers: list[tuple[float, bool]] = []
        cip_delays: list[float] = []
        for steps in self._recordings:
            found, live = (answers(InterestPipeline(live=live), steps) for live in (False, True))
            roles |= {name: view.role for step in steps for name, view in step.scene.views.items()}
            for step, attention in zip(steps, found, strict=True):
                views = {name: v for name, v in step.truth["views"].items() if name in roles}
                scorer.add(to_record(attention, 0, 0), step.truth | {"views": views})
            cip_answers += timing.cip_answers(steps, found)
            cip_delays += timing.cip_delays(steps, live)
            false += timing.false_episodes(steps, live)
        scores = {name: value for name, value in scorer.scores().items() if name in HEADLINES}
        wearer_delays = [
            delay for steps in self._recordings for delay in timing.wearer_delays(steps)
        ]
        if wearer_delays:
            scores["wearer_median_delay_s"] = float(np.median(wearer_delays))
            scores["wearer_within_1_s"] = float(np.mean(np.less_equal(wearer_delays, 1.001)))
        if cip_delays:
            scores["live_cip_median_delay_s"] = float(np.median(cip_delays))
        if any(step.truth["cip"] is not None for step in self._steps):
            scores["live_false_episodes"] = false
        yield "defaults", {name: {"score": value} for name, value in scores.items()}
        yield "wearer confidence", timing.reliability(timing.wearer_answers(self._steps))
        yield "CIP confidence", timing.reliability(cip_answers)

    def _baselines(self) -> dict[str, Method]:
        """Those that work in body views alone."""
        bodies = [
            (step, name)
            for step in self._steps
            for name in step.scene.wearers
            if name in step.scene.views
        ]
        methods: dict[str, Method] = {"random": baselines.random_heat}
        if bodies and all(name in step.cues for step, name in bodies):
            methods["image saliency (stand-in)"] = baselines.saliency("image")
            methods["video saliency (stand-in)"] = baselines.saliency("video")
            methods["multi-ego"] = multi_ego(PAPER.window_s)
        return methods | {"attention map": baselines.attention_map}

    def _picks(self, method: Method) -> list[list[Pick]]:
        return [picks for steps in self._recordings for picks in method(steps)]

    def _counts(self, picks: list[list[Pick]], least: float = 0) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for step, found in zip(self._steps, picks, strict=True):
            counts.update(tally(step, (pick for pick in found if pick.confidence >= least)))
        return counts

    def _row(self, method: Method, all_views: bool = True) -> dict[str, float | None]:
        counts = self._counts(self._picks(method))
        return {
            f"{role} {name}": value
            if counts[role, "true"] and (all_views or role == "body")
            else None
            for role in ("body", "top", "all")
            for name, value in zip("PRF", precision_recall_f(counts, role), strict=True)
        }


def _ground_methods() -> dict[str, Method]:
    return {
        "motion": motion(PAPER),
        "fusion + attention map": baselines.fused_attention_map(PAPER.theta_deg),
        "fusion + voting": baselines.voting(PAPER.theta_deg),
        "paper": _method(method="paper"),
        "paper, as coded": _method(method="paper", variant="code"),
        "online, live": _method(lookahead_s=0),
        "online": _method(),
    }


def _method(**settings: Any) -> Method:
    return streamed(partial(InterestPipeline, InterestSettings(**settings)))
