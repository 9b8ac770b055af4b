import pickle
import socket

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinray.errors import InputError
from clinray.text.clinical.concepts import Concepts
from clinray.text.clinical.context import CUE, DENIED, DOUBTED, ENDED, HELD, OTHER, PAST, PLANNED
from clinray.text.clinical.lexicon import Lexicon, load_lexicon
from clinray.text.clinical.reading import read, token_context
from clinray.text.segment.tokens import tokenize


def context_of(texts, lexicon=None):
    return token_context(read(texts, lexicon), tokenize(texts))


def plain(text, lexicon=None):
    reading = read([text], lexicon)
    return " ".join(reading.words(0, len(reading.roles)))


def concepts(text, lexicon=None):
    mentions = read([text], lexicon).mentions
    return [mentions.concepts[number] for number in mentions.numbers]


@pytest.mark.parametrize(
    ("text", "state", "expected"),
    [
        ("No fever. Intubated overnight", DENIED, "fever"),
        ("Gram negative septic shock", DENIED, ""),
        ("Extubated, off pressors, shock resolved", ENDED, "pressors shock"),
        ("Afebrile but hypotensive", DENIED, "afebrile"),
        ("Denies CP, SOB, rash", DENIED, "cp sob rash"),
        ("No effusion, RLL consolidation", DENIED, "effusion"),
        ("Rhinovirus positive; flu, RSV, COVID neg", DENIED, "flu rsv covid"),
        ("COPD (no oxygen), HTN", DENIED, "oxygen"),
        ("Chest pain: No  Dyspnea: Yes", DENIED, "chest pain"),
        ("Any fever? No, none.", DENIED, "any fever"),
        ("<p>No&nbsp;rash</p><p>Cough</p>", DENIED, "rash"),
        ("Hypoxic, ?PE", DOUBTED, "pe"),
        ("Father had MI. Her son says she fell", OTHER, "had mi"),
        ("h/o CVA", PAST, "cva"),
        ("CT ordered", PLANNED, "ct"),
        ("Hold ramipril, metformin and start insulin", HELD, "ramipril metformin and"),
    ],
)
def test_a_cue_governs_only_its_own_words(text, state, expected):
    tokens, (states, _) = tokenize([text]), context_of([text])
    governed = [tokens.words[word] for word in tokens.ids[states & (state | CUE) == state]]
    assert " ".join(governed) == expected


@settings(deadline=None, max_examples=150)
@given(
    st.lists(
        st.none()
        | st.text()
        | st.lists(st.sampled_from([*"\n.:,?½ /1", "no ", "s/p", "Plan", "<b>", "bd"])).map("".join)
    )
)
def test_context_is_aligned_with_the_tokens_and_a_note_is_read_alone(texts):
    tokens, (states, clauses) = tokenize(texts), context_of(pa.array(texts, pa.string()))
    assert len(states) == len(clauses) == len(tokens.ids)
    assert states.tolist() == [state for text in texts for state in context_of([text])[0].tolist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s/p CABG w/ AKI", "status post coronary artery bypass grafting with acute kidney injury"),
        ("L knee, 2 L", "left knee 2 l"),
        ("94% RA", "94 room air"),
        ("d/c heparin", "discontinue heparin"),
        ("d/c home", "discharge home"),
        ("SBP 90", "systolic blood pressure 90"),
        ("Cipro for SBP", "cipro for spontaneous bacterial peritonitis"),
        ("Taken to OR or ward", "taken to operating room or ward"),
        ("Vitamin D, C", "vitamin d c"),
        ("5 mg q6h", "5 mg every 6 hours"),
    ],
)
def test_shorthand_is_spelled_out_by_its_context(text, expected):
    assert plain(text) == expected


def test_clauses():
    reading = read(["She had fever and rigors, and was given fluids; cultures grew nothing but she improved."])
    firsts = [reading.words(start, start + 2) for start in reading.clauses[:-1]]
    assert firsts == [["she", "had"], ["and", "was"], ["cultures", "grew"], ["but", "she"]]


@pytest.mark.parametrize(
    "names",
    [
        "MI=heart attack",
        "Lasix=frusemide",
        "Advair=salmeterol-fluticasone",
        "haematemesis=hematemesis",
        "CKD=chronic renal failure",
    ],
)
def test_one_concept_has_one_id(names):
    (first,), (second,) = map(concepts, names.split("="))
    assert first.id == second.id


def test_a_concept_implies_only_what_is_broader():
    implied = load_lexicon().compiled(Concepts).implied
    for narrow, broad in (("NSTEMI", "MI"), ("ceftriaxone", "antibiotics"), ("septic shock", "sepsis")):
        (kind,), (group,) = concepts(narrow), concepts(broad)
        assert (group.id in implied(kind), kind.id in implied(group)) == (True, False)
    assert concepts("CAD")[0].id not in implied(concepts("CKD")[0])


def test_the_vocabularies_need_no_network(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    assert [concept.id for concept in concepts("Clexane for hypokalaemia", Lexicon())] == [
        "drug:enoxaparin",
        "HP:0002900",
    ]


def test_a_folder_adds_to_the_lists_and_travels_without_them(tmp_path):
    (tmp_path / "shorthand.yaml").write_text("always: {ms: morphine}")
    (tmp_path / "context.yaml").write_text("denied: {before: [kein]}")
    (tmp_path / "CONCEPT.csv").write_text(
        'concept_id\tconcept_name\tdomain_id\n7\t"Farmer\'s" lung\tCondition\n'
        "8\tTin pest\tCondition\n9\tOhio\tGeography\n"
    )
    (tmp_path / "CONCEPT_SYNONYM.csv").write_text("concept_id,concept_synonym_name\n8,Zinnpest\n")
    sent = pickle.dumps(load_lexicon(tmp_path))
    for file in tmp_path.iterdir():
        file.unlink()
    lexicon = pickle.loads(sent)
    assert [concept.id for concept in concepts("MS for Zinnpest in Ohio", lexicon)] == ["drug:morphine", "OMOP:8"]
    assert (context_of(["kein Fieber. no rash"], lexicon)[0] & DENIED).tolist() == [0, 1, 0, 1]
    assert lexicon.digest != load_lexicon().digest


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", ""),
        ("slang.yaml", "a: b"),
        ("shorthand.yaml", "always: [a]"),
        ("shorthand.yaml", "never: {a: b}"),
        ("shorthand.yaml", "always: {NO: nitric oxide}"),
        ("concepts.yaml", "drugs: [5]"),
        ("concepts.yaml", "drugs: ['zorvexal = ']"),
        ("shorthand.yaml", "always: {a: [b]}"),
        ("shorthand.yaml", "patterns: {'(': b}"),
        ("context.yaml", "denied: {sideways: [a]}"),
        ("units.yaml", "frequencies: {often: [a]}"),
        ("context.yaml", "[["),
        ("CONCEPT.csv", "id,name\n"),
    ],
)
def test_a_bad_folder_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="lexicon"):
        load_lexicon(tmp_path)
