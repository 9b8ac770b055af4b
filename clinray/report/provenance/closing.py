"""What the job says last, and what the report warns of. Only counts: no id, category or group."""

from collections.abc import Mapping
from typing import Any

from clinray.provenance.evaluation.top_match import COLUMNS


def caveats(metrics: Mapping[str, Any], further: Mapping[str, int] | None = None) -> list[str]:
    gold = {"links": 0, "links_in_data": 0, "links_scored": 0} | metrics.get("gold", {})
    counts = {
        "Summaries with no earlier note": metrics["summaries_without_sources"],
        "Gold links outside the data's notes, and not scored": gold["links"] - gold["links_in_data"],
        "Gold links of the admissions that chose the settings, and not scored": gold["links_in_data"]
        - gold["links_scored"],
        "Requested admissions with no summary in the data": metrics.get("admissions_not_found"),
        "Drafts whose admission has no notes, and were not checked": metrics.get("drafts_without_a_chart"),
        "Admissions that failed and were skipped (see skipped.parquet)": metrics["skipped_admissions"],
    }
    left_out = metrics.get("left_out", {"notes": {}, "other": {}})
    counts |= {f"Notes left out ({reason.lower()})": count for reason, count in left_out["notes"].items()}
    counts |= left_out["other"] | dict(further or {})
    return [f"{what}: {count:,}" for what, count in counts.items() if count]


def tallied(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def closing_lines(metrics: Mapping[str, Any], audited: bool, top_match: bool) -> list[str]:
    shares = ", ".join(f"{share:.0%} {kind.replace('_', ' ')}" for kind, share in metrics["share_of_words"].items())
    lines = [f"Summaries: {metrics['summaries']:,}, with {metrics['links']:,} links. Their words: {shares}"]
    if audited:
        reasons = tallied(metrics["flags"])
        lines.append(f"Flagged:   {metrics['flagged_sentences']:,} of {metrics['sentences']:,} sentences ({reasons})")
    if "link_f1" in metrics:
        lines.append(
            f"Link F1:   {metrics['link_f1']:.3f} (precision {metrics['link_precision']:.3f}, recall "
            f"{metrics['link_recall']:.3f}) on {metrics['gold']['links_scored']:,} gold links; character F1 "
            f"{metrics['summary_character_f1']:.3f} in summaries and {metrics['source_character_f1']:.3f} in sources"
        )
    if top_match and metrics.get("top_match"):
        lines += ["", "Table 5 " + "".join(f"{title:>8}" for title in COLUMNS.values())]
        lines += [
            f"{side:<8}" + "".join(f"{value:8.2f}" for value in row.values())
            for side, row in metrics["top_match"].items()
        ]
    return lines + (["", *left_out] if (left_out := caveats(metrics)) else [])
