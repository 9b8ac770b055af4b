"""Search a model's or method's settings on validation data, then score the best beside the defaults, once."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from clinray.options.tune import TuneOptions
from clinray.pipelines.runtime.job import Job, Launch
from clinray.pipelines.tune.methods import ProvenanceTuning
from clinray.pipelines.tune.models import RiskTuning
from clinray.settings import Settings

if TYPE_CHECKING:
    from clinray.pipelines.runtime.tracking import Tracker
    from clinray.pipelines.tune.search import Objective, Trial


class Tuning(Protocol):
    """Building one checks the data and begins the job."""

    job: Job
    tracker: "Tracker"
    metric: str  # what the score is
    gpus: int  # for each trial
    tuned_on: str  # hashes of those who choose the settings
    description: dict[str, Any]

    @property
    def objective(self) -> "Objective":
        """It is given no held-out data."""

    def completed(self, settings: Settings) -> Settings:
        """A trial's settings, with any that were fitted and not searched."""

    def held_out(self, settings: dict[str, Settings]) -> dict[str, dict[str, dict[str, float]]]:
        """For each named settings, each score's `value` and, if it has them, its `low` and `high`."""


def run(options: TuneOptions) -> None:
    space, defaults = options.search_space, options.defaults
    with Launch("tune", options) as launch:
        tuning: Tuning = RiskTuning(launch, options) if space.kind == "model" else ProvenanceTuning(launch, options)
        job, tracker = tuning.job, tuning.tracker
        from clinray.pipelines.tune.search import best_of, search
        from clinray.report.tuning import held_out_lines, write_report

        job.say(f"Running {options.trials} trials of {space.name}")
        log = _TrialLog(tracker, job.say, options.trials, tuning.metric)
        trials, importances = search(
            job.runner, space, defaults, options.trials, tuning.objective, log, options.seed, tuning.gpus
        )
        best = best_of(trials)
        tuned = tuning.completed(defaults.parse(dict(defaults) | best.settings))
        job.say("Scoring the held-out part")
        metrics: dict[str, Any] = (
            {"job": job.name}
            | tuning.description
            | {
                space.kind: space.name,
                "metric": tuning.metric,
                "trials": len(trials),
            }
        )
        for name, trial in {"default": trials[0], "best": best}.items():
            metrics[name] = {"trial": trial.number, "score": trial.scores["score"], "settings": trial.settings}
        metrics |= {"importances": importances, "held_out": tuning.held_out({"default": defaults, "tuned": tuned})}

        config = options.config_for_its_job() | {"settings": tuned.model_dump(mode="json"), "tuned_on": tuning.tuned_on}
        (job.results / "best.yaml").write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
        (job.results / "metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False) + "\n")
        rows = [{"trial": t.number, "state": t.state, **t.scores, **t.settings, "seconds": t.seconds} for t in trials]
        table = pa.table({key: [row.get(key) for row in rows] for key in dict.fromkeys(k for row in rows for k in row)})
        pq.write_table(table, job.results / "trials.parquet")
        logarithmic = [name for name, values in space.search.items() if getattr(values, "log", False)]
        for figure in write_report(job.results, job.workspace.scratch, table, metrics, logarithmic):
            tracker.artifact(figure)
        log.crown(best, metrics)
        its_job = "train" if space.kind == "model" else "provenance"
        job.finish(
            [
                f"Best of {len(trials)} trials: number {best.number}, with {tuning.metric} {best.scores['score']:.3f} "
                f"against the defaults' {trials[0].scores['score']:.3f}",
                *(
                    f"  {name}: {value:.4g}" if isinstance(value, float) else f"  {name}: {value}"
                    for name, value in best.settings.items()
                ),
                "",
                *held_out_lines(metrics),
                "",
                f"To use them: clinray {its_job} --config {job.out / 'best.yaml'}",
            ],
            tracker,
        )


class _TrialLog:
    """Gives each trial one nested MLflow run, however often the search is interrupted."""

    def __init__(self, tracker: "Tracker", say: Callable[[str], None], count: int, metric: str) -> None:
        self.tracker, self.say = tracker, say
        self.count, self.metric, self.scores = count, metric, list[float]()
        self.runs = {int(child.data.tags["trial"]): child.info.run_id for child in tracker.children()}

    def __call__(self, trial: "Trial") -> None:
        self.scores.append(trial.scores["score"])
        if trial.number not in self.runs:
            name = f"trial {trial.number}" if trial.number else "trial 0 (defaults)"
            with self.tracker.child(name, {"trial": str(trial.number), "state": trial.state}) as run:
                run.settings(trial.settings)
                # The score is logged once, so that the list of runs sorts by it.
                points = [{key: point[key] for key in point if key != "score"} for point in trial.curve]
                run.curve([*points, trial.scores], [*(int(point["epoch"]) for point in points), len(points)])
            self.runs[trial.number] = run.run_id
            self.tracker.metrics({"best_score": max(self.scores)}, len(self.scores))
        if len(self.scores) % max(self.count // 10, 1) == 0:
            self.say(f"{len(self.scores)} of {self.count} trials, best {self.metric} {max(self.scores):.3f}")

    def crown(self, best: "Trial", metrics: dict[str, Any]) -> None:
        """Make the best trial plain to see, in the list of runs and on the search's own page."""
        tracker, run_id = self.tracker, self.runs[best.number]
        tracker.client.update_run(run_id, name=f"BEST: trial {best.number}")
        tracker.client.set_tag(run_id, "best", "true")
        tracker.settings({"best": {"trial": best.number, **best.settings}})
        tracker.metrics({"held_out": metrics["held_out"], "default_score": metrics["default"]["score"]})
        link = f"[trial {best.number}]({tracker.page(run_id)})"
        note = f"The best is {link}, with {self.metric} {best.scores['score']:.3f}. Plots are under Artifacts."
        tracker.client.set_tag(tracker.run_id, "mlflow.note.content", note)
