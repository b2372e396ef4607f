"""Fit the models that decide what to say, and report each suite with that suite left out of the fitting.

DATA holds the suites. One named after another, as `london-stills` is after `london`, is only reported, and is left
out together with it. A generated town is added as the suite `town`.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import common, fitting
from geoplace.foundation import choice
from geoplace.media.tables import read_table
from geoplace.operations.startup import throwaway_installation

TOWN_SEED = 101
SURE = 0.95
PLOTTED = ("london", "timisoara", "landmarks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="keep generated footage here, to use it again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="geoplace-benchmark-") as scratch, throwaway_installation():
        from benchmarks import towns, trials

        suites = {path.parent.name: path.parent for path in sorted(arguments.data.glob("*/truth.csv"))}
        suites["town"] = towns.route_suite(TOWN_SEED, (arguments.work or Path(scratch)) / "town")
        collected = {name: trials.trials_of(path) for name, path in suites.items() if _origin(name) == name}
        odds, radii = fitting.fit_all([trial for each in collected.values() for trial in each])
        choice.FITTED_FILE.write_text(json.dumps({"odds": odds, "error_m": radii}, indent=2, default=asdict) + "\n")
        left_out = {
            name: fitting.fit_all([trial for other in collected if other != name for trial in collected[other]])
            for name in collected
        }
        for model in odds:
            held = [
                (trial, left_out[name][0][model])
                for name, own in collected.items()
                for trial in own
                if trial.model == model
            ]
            _report_calibration(model, held)
        for name, path in suites.items():
            odds, radii = left_out[_origin(name)]
            with mock.patch.dict(choice.ODDS, odds), mock.patch.dict(choice.ERROR_M, radii):
                _report_suite(name, path)


def _origin(name: str) -> str:
    return name.partition("-")[0]


def _report_calibration(model: str, held: list[tuple[fitting.Trial, choice.Odds]]) -> None:
    guesses = [(fitting.best_guesses(trial, odds), odds.least_confidence) for trial, odds in held]
    confidence, right = np.hstack([each[:, each[0] >= least] for each, least in guesses])
    for label, within in {"answers": right, f"of them at {SURE} or more": right[confidence >= SURE]}.items():
        common.report(f"{model}, {label}", count=len(within), right=float(within.sum() / max(len(within), 1)))


def _report_suite(name: str, suite: Path) -> None:
    from benchmarks import trials
    from geoplace.operations import evaluation

    trials.index(suite)
    of_places = (suite / "places.csv").exists()
    truth = (evaluation.place_truth if of_places else evaluation.route_truth)(suite)
    results = {query: evaluation.answer(suite / "query" / query, top=len(truth)) for query in truth}
    scored = (evaluation.score_places if of_places else evaluation.score_routes)(truth, results)
    common.report(name, **scored.figures)
    if name in PLOTTED:
        evaluation.plot(scored, name, common.PLOTS / f"confidence-{name}.png")
    if of_places:
        return
    kinds = defaultdict(dict)
    for row in read_table(suite / "truth.csv", {"clip": "clip", "view": "view"}, ("clip",)):
        kinds[row["view"] or "other"][row["clip"]] = truth[row["clip"]]
    recalls = {kind: evaluation.score_routes(part, results).figures["recall"] for kind, part in kinds.items()}
    common.report("  recall by kind", **recalls)


if __name__ == "__main__":
    main()
