import json
import string
from types import SimpleNamespace

import pytest

HOSTILE = "=cmd </script><img src=x onerror=alert(1)> 😀 was typed here."
CHART = [
    "😀 Allergies: penicillin <b>(hives)",
    "Radiographs showed a fracture of the left wrist. Breathing is less laboured. Furosemide 20 mg daily.",
]
FAITHFUL = "Allergies: penicillin\nRadiographs showed a fracture of the left wrist.\nLasix 20 mg daily."
WRONG = ["Radiographs showed a fracture of the right wrist.", "Lasix 40 mg daily.", HOSTILE]
REWORDED = "Her breathing became easier."


def _write(file, rows):
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


@pytest.fixture
def write(tmp_path):
    return lambda name, rows: _write(tmp_path / name, rows)


@pytest.fixture
def ward(write):
    """Four admissions with one chart. Each has a faithful draft, and one with three errors that omits the allergy."""
    notes, drafts, errors, faulty = [], [], [], "\n".join([*WRONG, REWORDED])
    for admission in ("a0", "a1", "a2", "a3"):
        for day, text in enumerate(CHART, 1):
            note = {"note_id": f"{admission}-{day}", "admission_id": admission, "category": "Physician"}
            notes.append(note | {"time": f"2100-01-0{day} 08:00", "text": text})
        drafts.append({"admission_id": admission, "note_id": "good", "group": "careful", "text": FAITHFUL})
        drafts.append({"admission_id": admission, "note_id": "poor", "group": "=<i>careless", "text": faulty})
        ids = {"admission_id": admission, "summary_note_id": "poor"}
        errors += [ids | {"summary_start": (at := faulty.index(text)), "summary_end": at + len(text)} for text in WRONG]
    options = ["--data", write("ward/notes.jsonl", notes).parent, "--summaries", write("drafts.jsonl", drafts)]
    return SimpleNamespace(
        options=options, notes=notes, errors=errors, faulty=faulty, wrong=WRONG, hostile=HOSTILE, reworded=REWORDED
    )


@pytest.fixture
def audit(clinray_without_ray, ward):
    return lambda *options: clinray_without_ray("audit", *ward.options, *options)


@pytest.fixture(scope="session")
def contrary(tmp_path_factory):
    """The folder of a tiny untrained entailment model, whose bias makes it find a contradiction in everything."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    folder = tmp_path_factory.mktemp("contrary")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    labels = dict(enumerate(["entailment", "neutral", "contradiction"]))
    torch.manual_seed(0)
    model = BertForSequenceClassification(BertConfig(vocab_size=len(pieces), id2label=labels, **sizes))
    model.classifier.bias.data[2] = 7
    model.save_pretrained(folder)
    return folder
