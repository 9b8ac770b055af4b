"""Ray Tune with Optuna and ASHA. Each finished trial is a file, so a resumed search neither loses nor repeats one.

Ray's own `Tuner.restore` would run the trials since its last snapshot again, and unpickle the folder to do it.
"""

import io
import itertools
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from ray import tune
from ray.tune.experiment import Trial as RayTrial
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import Searcher

from clinray.options.space import Range, Space
from clinray.pipelines.runtime.cluster import silence, users_errors
from clinray.pipelines.runtime.runner import Runner
from clinray.settings import Settings

Scores = dict[str, float]  # `score` is the one to maximise

# Takes settings, and a function to call with the scores after each epoch, if it has epochs.
Objective = Callable[[Settings, Callable[[Scores], None]], Scores]

_GRACE_EPOCHS = 5


@dataclass(frozen=True)
class Trial:
    number: int  # 0 is the defaults
    settings: dict[str, Any]  # the searched ones
    state: str  # "finished", or "stopped" early by ASHA
    scores: Scores
    curve: list[Scores]
    seconds: float


def best_of(trials: list[Trial]) -> Trial:
    return max((trial for trial in trials if trial.state == "finished"), key=lambda t: (t.scores["score"], -t.number))


def _distribution(values: Range | list[Any]) -> BaseDistribution:
    if isinstance(values, list):
        return CategoricalDistribution(values)
    if isinstance(values.low, int):
        return IntDistribution(values.low, values.high, values.log, int(values.step or 1))
    return FloatDistribution(values.low, values.high, values.log, values.step)


class _Optuna(Searcher):
    """Suggests the defaults first, even where they lie outside the space, and goes on from finished trials.

    It keeps as many trials under way as `room` says. Ray's own limit is fixed at the start, and a cluster may grow.
    """

    def __init__(
        self, space: Space, defaults: Settings, finished: list[Trial], seed: int, room: Callable[[], int]
    ) -> None:
        super().__init__("score", "max")
        self.room = room
        self.under_way: set[str] = set()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.distributions = {name: _distribution(values) for name, values in space.search.items()}
        self.defaults = {name: getattr(defaults, name) for name in space.search}
        # With the same seed, a resumed search would draw its first random settings again.
        sampler = optuna.samplers.TPESampler(seed=seed + len(finished), multivariate=True)
        self.study = optuna.create_study(direction="maximize", sampler=sampler)
        taken = {trial.number for trial in finished}
        self.numbers = (number for number in itertools.count() if number not in taken)
        for trial in finished:
            self.learn(trial)

    def learn(self, trial: Trial) -> None:
        try:
            outcome = optuna.create_trial(
                params=trial.settings, distributions=self.distributions, value=trial.scores["score"]
            )
        except ValueError:
            return  # the defaults, outside the space
        self.study.add_trial(outcome)

    def suggest(self, trial_id: str) -> dict[str, Any] | None:
        if len(self.under_way) >= self.room():
            return None
        self.under_way.add(trial_id)
        if (number := next(self.numbers)) == 0:
            return {"number": 0, "settings": self.defaults}
        asked = self.study.ask(self.distributions)
        self.study.tell(asked, state=optuna.trial.TrialState.FAIL)  # It comes back through `learn`, as resumed ones do.
        return {"number": number, "settings": asked.params}

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        self.under_way.discard(trial_id)

    def __getstate__(self) -> dict[str, Any]:
        return {}

    def save(self, checkpoint_path: str) -> None:
        raise NotImplementedError  # which Ray takes to mean that there is nothing to save

    def importances(self) -> dict[str, float]:
        """How much each setting had to do with being among the best trials."""
        done = self.study.get_trials(deepcopy=False, states=[optuna.trial.TrialState.COMPLETE])
        if len({trial.value for trial in done}) < 2 or len(done) < 4:
            return {}
        evaluator = optuna.importance.MeanDecreaseImpurityImportanceEvaluator(seed=0)
        return {
            name: float(share)
            for name, share in optuna.importance.get_param_importances(self.study, evaluator=evaluator).items()
        }


class _SparingTheDefaults(ASHAScheduler):
    def on_trial_result(self, tune_controller: Any, trial: RayTrial, result: dict[str, Any]) -> str:
        if result["final"]:
            return self.CONTINUE
        decision = super().on_trial_result(tune_controller, trial, result)
        return decision if trial.config["number"] else self.CONTINUE


class _Recorder(tune.Callback):
    def __init__(self, on_trial: Callable[[Trial], None]) -> None:
        self.on_trial = on_trial
        self.curves: dict[int, dict[float, Scores]] = defaultdict(dict)

    def on_trial_result(
        self, iteration: int, trials: list[RayTrial], trial: RayTrial, result: dict[str, Any], **info: Any
    ) -> None:
        if not result["final"]:
            self.curves[trial.config["number"]][result["epoch"]] = result["scores"]

    def on_trial_complete(self, iteration: int, trials: list[RayTrial], trial: RayTrial, **info: Any) -> None:
        number, last = trial.config["number"], trial.last_result
        state, curve = "finished" if last["final"] else "stopped", list(self.curves.pop(number, {}).values())
        self.on_trial(Trial(number, trial.config["settings"], state, last["scores"], curve, last["time_total_s"]))

    def __reduce__(self) -> tuple[Any, ...]:
        return tune.Callback, ()  # Ray pickles its run configuration, of which nothing is restored.


def search(
    runner: Runner,
    space: Space,
    defaults: Settings,
    count: int,
    objective: Objective,
    on_trial: Callable[[Trial], None],
    seed: int,
    gpus: int = 0,
) -> tuple[list[Trial], dict[str, float]]:
    """`count` trials in order, and each setting's importance. `on_trial` also gets those of an interrupted search."""
    folder = runner.work / "trials"
    trials = [Trial(**file.read_json()) for file in folder.children() if not file.name.startswith(".")]
    warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
    searcher = _Optuna(space, defaults, trials, seed, lambda: runner.cluster.at_once(gpus))
    for trial in trials:
        on_trial(trial)

    def record(trial: Trial) -> None:
        (folder / f"{trial.number:06d}.json").write_json(asdict(trial))
        trials.append(trial)
        searcher.learn(trial)
        on_trial(trial)

    if len(trials) < count:
        silence("ray.tune")
        trainable = tune.with_resources(
            tune.with_parameters(_run_trial, objective=objective, defaults=defaults), {"cpu": 1, "gpu": gpus}
        )
        has_epochs = hasattr(defaults, "epochs")
        tuner = tune.Tuner(
            trainable,
            tune_config=tune.TuneConfig(
                metric="score",
                mode="max",
                search_alg=searcher,
                scheduler=_SparingTheDefaults("epoch", max_t=10**6, grace_period=_GRACE_EPOCHS, reduction_factor=2)
                if has_epochs
                else None,
                num_samples=count - len(trials),
                max_concurrent_trials=count,  # or Ray would let only one wait for a node
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="ray-tune",
                storage_path=runner.work.path,
                storage_filesystem=runner.work.filesystem,
                callbacks=[_Recorder(record)],
                failure_config=tune.FailureConfig(max_failures=2),
                verbose=0,
            ),
        )
        with redirect_stdout(io.StringIO()):  # Even at its quietest, Tune prints a banner.
            errors = tuner.fit().errors
        if errors:
            with users_errors():
                raise errors[0]
    return sorted(trials, key=lambda trial: trial.number), searcher.importances()


def _run_trial(config: dict[str, Any], objective: Objective, defaults: Settings) -> None:
    def report(scores: Scores, final: bool = False) -> None:
        tune.report({"score": scores["score"], "epoch": scores.get("epoch", 0), "scores": scores, "final": final})

    report(objective(defaults.parse(dict(defaults) | config["settings"]), report), final=True)
