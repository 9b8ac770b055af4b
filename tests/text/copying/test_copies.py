import numpy as np

from clinray.text.copying.copies import find_copies, token_origins
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose

OLD = "She arrived in septic shock from a urinary source and needed two pressors through the first night."
ADDED = "Cultures have since grown a resistant organism, so we changed her to meropenem."


def test_a_chain_leads_to_the_first_note_across_edits():
    edited = OLD.replace("two", "three").upper()
    notes = [OLD, "Resting.", f"{edited} {ADDED}", f"Awake today. {edited}\n{ADDED}"]
    copies = find_copies(read_prose(notes, headings()))

    def origin(word):
        tokens = copies.prose.tokens
        own = np.flatnonzero(tokens.starts == notes[3].index(word))[-1]
        note = copies.prose.note_of(place := copies.origins[own])
        return note, notes[note][tokens.starts[place] : tokens.ends[place]]

    assert origin("SEPTIC") == (0, "septic")
    assert origin("NIGHT") == (0, "night")
    assert origin("THREE") == (2, "THREE")
    assert origin("meropenem") == (2, "meropenem")
    assert origin("Awake") == (3, "Awake")


def test_a_number_with_another_sign_is_new():
    notes = [f"{OLD} Then norepinephrine {sign} 0.1 mcg for a day." for sign in ("<=", ">")]
    copies = find_copies(read_prose(notes, headings()))
    tokens = copies.prose.tokens
    new = np.flatnonzero(copies.origins == np.arange(len(copies.origins)))
    assert [tokens.words[tokens.ids[token]] for token in new[new >= tokens.offsets[1]]] == ["0.1"]


def test_a_common_phrase_is_not_a_copy():
    notes = ["He was given a dose of morphine.", "She was given a dose of heparin at noon."]
    starts, _ = find_copies(read_prose(notes, headings())).stretches()
    assert not len(starts)


def test_ids_alone_are_enough():
    ids = np.array([*range(10), 99, *range(10)])
    assert token_origins(ids, np.array([0, 10, 21])).tolist() == [*range(11), *range(10)]
