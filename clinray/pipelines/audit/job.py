"""Audit every summary of a corpus: what it gets wrong, what it leaves out, and which to read first."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import yaml

from clinray.auditing.checkers import DEFAULT_CHECKER, NO_CHECKER, is_server
from clinray.auditing.checkers.server import Server, connect, mostly_unusable, refuse_if_mostly_unusable
from clinray.auditing.omissions import KINDS
from clinray.auditing.scores import SEVERITIES, default_threshold
from clinray.errors import InputError
from clinray.options.audit import AuditOptions
from clinray.pipelines.audit.checking import arrange, try_model
from clinray.pipelines.audit.gold import read_verdicts
from clinray.pipelines.audit.piece import Auditor, cut
from clinray.pipelines.provenance.corpus import gather_corpus, select
from clinray.pipelines.provenance.inputs import read_headings
from clinray.pipelines.provenance.metrics import flag_counts, for_tracking
from clinray.pipelines.provenance.results import PAGES, Results
from clinray.pipelines.runtime.job import Launch
from clinray.records.files.storage import Location
from clinray.report.provenance.audit import REFIT, audit_lines, write_audit_report
from clinray.text.clinical.lexicon import load_lexicon

if TYPE_CHECKING:
    from clinray.steps.steps import Step

_STEPS = "auditing"
_PUBLISHED = ("flags", "omissions", "medications", "event_notes", "skipped")
_DECIDE_SCORES = ("checker", "checker_model", "lexicon", "headings")


def run(options: AuditOptions) -> None:
    options, checker = _settled(options)
    checked = checker != NO_CHECKER
    with Launch("audit", options) as launch:
        selection = select(launch.source, options)
        verdicts = read_verdicts(launch.source, options, selection.admissions)
        added_headings, lexicon = read_headings(options), load_lexicon(options.lexicon)
        if checked and isinstance(checker, str):
            try_model(checker, launch.say)
        job = launch.begin(also_reads=launch.source.event_files())
        tracker = launch.track(job)

        corpus, drafts = gather_corpus(job, selection)
        if drafts is not None:
            verdicts.check_ids(drafts)
        pieces = cut(corpus, checked)
        runner, load, gpus = arrange(job, checker, options.device, len(pieces))
        threshold = default_threshold(checked) if options.threshold is None else options.threshold
        auditor = Auditor(load, lexicon, added_headings, threshold, verdicts)

        def audit(number: int, step: "Step") -> None:
            step.finish(*auditor.audit(corpus.read(pieces[number])))

        if isinstance(checker, Server):
            _forget_failed_answers(runner.work)
        job.say(f"Auditing with {options.checker if checked else 'the rules alone'}")
        try:
            steps = runner.map(_STEPS, len(pieces), audit, gpus=gpus)
        except InputError as error:  # After bad input the work is thrown away, but not after a checker's failure.
            raise ConnectionError(f"{error}. What is finished is kept for the same command") from None
        job.say("Writing the report")
        results = Results(job, options, corpus, drafts, dict(zip(pieces, steps, strict=True)))
        metrics = _metrics(results, options, checker, auditor)
        results.write(_PUBLISHED, metrics)
        if refit := metrics.get("gold", {}).get("refit"):
            reused = {name: value for name, value in options.config().items() if name in _DECIDE_SCORES}
            (job.results / REFIT).write_text(yaml.safe_dump(reused | {"threshold": refit["threshold"]}), "utf-8")
        write_audit_report(
            job.results / "report.html",
            metrics,
            results.summaries,
            results.leading("review", results.flag_counts),
            results.leading("omissions", results.summaries["omissions"].to_numpy()),
            results.pages(lexicon.headings(added_headings)),
            source=job.source.name,
        )
        tracker.metrics(for_tracking(metrics))
        job.finish(audit_lines(metrics), tracker)


def _settled(options: AuditOptions) -> tuple[AuditOptions, str | Server]:
    """The options with the checker and a server's model spelled out, so that no run resumes with another."""
    name = options.checker or DEFAULT_CHECKER
    if not is_server(name):
        name = NO_CHECKER if name.casefold() == NO_CHECKER else name
        return options.model_copy(update={"checker": name, "checker_model": None}), name
    server = connect(Server(name, options.checker_model, options.checker_requests, options.checker_timeout))
    return options.model_copy(update={"checker": server.url, "checker_model": server.model}), server


def _forget_failed_answers(work: Location) -> None:
    """What a server answered as it broke down is asked again when the job resumes."""
    from clinray.steps.steps import Step

    for step in map(Step, (work / _STEPS).children()):
        if step.done and mostly_unusable(Counter((facts := step.facts)["unusable"]), facts["asked"]["questions"]):
            (work / PAGES).remove()
            step.folder.remove()


def _metrics(results: Results, options: AuditOptions, checker: str | Server, auditor: Auditor) -> dict[str, Any]:
    questions, unusable = results.counted("asked")["questions"], results.counted("unusable")
    refuse_if_mostly_unusable(unusable, questions)
    about: dict[str, Any] = {"name": options.checker, "questions": questions, "unusable": dict(unusable)}
    if isinstance(checker, Server):
        about |= {"model": checker.model, "answer_format": checker.answer_format}
    summaries, severities, kinds = results.summaries, results.counted("severities"), results.counted("omissions")
    metrics: dict[str, Any] = {"synthetic": results.job.source.synthetic, "checker": about}
    metrics["threshold"] = auditor.threshold
    metrics |= flag_counts(summaries, options.seed) | results.left_out()
    metrics["severities"] = {severity: severities[severity] for severity in SEVERITIES}
    metrics["omissions"] = {kind: kinds[kind] for kind in KINDS}
    for row in summaries.group_by("group").aggregate([("omissions", "mean"), ("harm", "mean")]).to_pylist():
        metrics["groups"][row["group"]] |= {"mean_omissions": row["omissions_mean"], "mean_harm": row["harm_mean"]}
    sentences = results.whole("sentences") if auditor.verdicts.errors is not None else None
    gold = auditor.verdicts.scores(sentences, results.counted("gold"), auditor.threshold, options.seed)
    if auditor.verdicts.review:
        gold["review"] = auditor.verdicts.review.scores(summaries, options.seed)
    return metrics | ({"gold": gold} if gold else {})
