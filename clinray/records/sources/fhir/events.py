"""Observations, medications and allergies as rows of events."""

from collections.abc import Iterator, Mapping
from typing import Any

from clinray.records.sources.fhir.resources import Resource, name_of, referred

MEDICATIONS = ("MedicationRequest", "MedicationAdministration", "MedicationStatement", "MedicationDispense")
ALLERGY = "Allergy"
COLUMNS = ["encounter", "patient_id", "happened", "recorded", "variable", "value", "unit"]
_NEVER_WAS = {"entered-in-error", "cancelled", "not-done", "not-taken", "declined", "draft", "refuted", "registered"}
_HAPPENED = ("effectiveDateTime", "effectiveInstant", "authoredOn", "whenHandedOver")
_RECORDED = ("issued", "dateAsserted", "recordedDate")


def is_retracted(resource: Resource) -> bool:
    verified = (own.get("code") for own in resource.get("verificationStatus", {}).get("coding", []))
    return bool(_NEVER_WAS.intersection([resource.get("status"), *verified]) or resource.get("doNotPerform"))


def events_of(resource: Resource, drugs: Mapping[str, str | None]) -> Iterator[list[Any]]:
    """Rows of `COLUMNS`. `drugs` names the export's Medication resources by their ids."""
    kind, period = resource["resourceType"], resource.get("effectivePeriod", {})
    # A result is known when its collection ends, and a drug is given from when it starts.
    edges = (period.get(edge) for edge in (("end", "start") if kind == "Observation" else ("start",)))
    about = [
        referred(resource, resource.get("encounter") or resource.get("context"), "Encounter"),
        referred(resource, resource.get("subject") or resource.get("patient"), "Patient"),
        next(filter(None, [*map(resource.get, _HAPPENED), *edges]), None),
        next(filter(None, map(resource.get, _RECORDED)), None),
    ]
    if kind == "Observation":
        parts = (part for part in (resource, *resource.get("component", [])) if _value(part)[0] is not None)
        yield from ([*about, name_of(part.get("code")), *_value(part)] for part in parts)
    elif kind in MEDICATIONS:
        yield [*about, _drug(resource, drugs), *_dose(resource)]
    elif name_of(resource.get("clinicalStatus")) not in ("inactive", "resolved", "Inactive", "Resolved"):
        yield [None, *about[1:], ALLERGY, name_of(resource.get("code")), None]


def _value(part: Resource) -> tuple[str | None, str | None]:
    if "valueQuantity" in part:
        return _quantity(part["valueQuantity"])
    plain = (part[key] for key in ("valueString", "valueInteger", "valueBoolean") if key in part)
    return next(map(str, plain), name_of(part.get("valueCodeableConcept"))), None


def _quantity(quantity: Resource) -> tuple[str | None, str | None]:
    if "value" not in quantity:
        return None, None
    return f"{quantity.get('comparator', '')}{quantity['value']}", quantity.get("unit") or quantity.get("code")


def _drug(resource: Resource, drugs: Mapping[str, str | None]) -> str | None:
    reference = resource.get("medicationReference", {})
    contained = {f"#{own.get('id')}": name_of(own.get("code")) for own in resource.get("contained", [])}
    named = contained.get(reference.get("reference")) or drugs.get(referred(resource, reference, "Medication") or "")
    return name_of(resource.get("medicationCodeableConcept")) or named or reference.get("display")


def _dose(resource: Resource) -> tuple[str | None, str | None]:
    dosages = resource.get("dosageInstruction") or resource.get("dosage") or [{}]
    dosage = dosages if isinstance(dosages, dict) else dosages[0]
    dose = _quantity(dosage.get("dose") or (dosage.get("doseAndRate") or [{}])[0].get("doseQuantity", {}))
    return dose if dose[1] else (dosage.get("text"), None)  # A bare 1 is a tablet, and no dose.
