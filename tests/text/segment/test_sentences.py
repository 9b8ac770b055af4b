import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinray.errors import InputError
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose


def cut(text, added=""):
    prose = read_prose([text], headings(added))
    return [(prose.sections[at], " ".join(prose.sentence(at).split())) for at in prose.sentences_in(0)]


@pytest.mark.parametrize("width", [30, 45, 60, 80])
@pytest.mark.parametrize("case", [str, str.upper])
def test_wrapping_does_not_cut_sentences(width, case):
    sentences = [
        case("Dr. Smith started her on Lasix 0.5 mg for the swelling in both of her legs."),
        case("She was seen by Cardiology and by Nephrology on the second day of her stay."),
    ]
    assert [text for _, text in cut(textwrap.fill(" ".join(sentences), width))] == sentences


def test_lists_are_cut_at_their_lines_and_lose_their_numbers():
    lines = ["Aspirin 81 mg daily", "Metoprolol tartrate 25 mg twice daily", "Senna as needed"]
    for form in ("{1}", "{0}. {1}", "{0}) {1}", "- {1}"):
        listed = "\r\n".join(form.format(*item) for item in enumerate(lines, 1))
        assert cut(f"DISCHARGE MEDS:\r\n{listed}") == [("Discharge medications", line) for line in lines]


def test_sections_have_the_papers_names_and_labels_stay_text():
    note = "Seen today.\nHPI: Two days of cough.\nLungs: clear.\n\nBrief Hospital Course\nImproved. A/P: Home."
    assert cut(note) == [
        ("Default", "Seen today."),
        ("History of present illness", "Two days of cough."),
        ("History of present illness", "Lungs: clear."),
        ("Hospital course", "Improved."),
        ("Assessment and plan", "Home."),
    ]


def test_users_add_headings_and_boilerplate():
    added = "hospital course: [Verlauf]\nWunde: []\nboilerplate: [Mit freundlichen]"
    note = "Verlauf: Gut erholt.\nWunde: Trocken.\n\nMit freundlichen Grüßen\n\nDictated by: X"
    assert cut(note, added) == [("Hospital course", "Gut erholt."), ("Wunde", "Trocken.")]


@pytest.mark.parametrize("added", ["- a list", "Course: text", "Course: [[", "Course: ['...']"])
def test_a_bad_file_of_headings_is_refused(added):
    with pytest.raises(InputError, match="heading"):
        headings(added)


@settings(deadline=None, max_examples=200)
@given(st.lists(st.text() | st.lists(st.sampled_from([*"\n.:, 1)[]é😀A", "Plan", "[**x**]", "no"])).map("".join)))
def test_sentences_hold_their_tokens_in_order(texts):
    prose = read_prose(texts, headings())
    assert prose.bounds[-1] == len(prose.tokens.ids) == prose.tokens.offsets[-1]
    for note, text in enumerate(texts):
        previous = 0
        for sentence in prose.sentences_in(note):
            first, last = prose.tokens_of(sentence)
            assert previous <= prose.starts[sentence] <= prose.tokens.starts[first]
            assert prose.tokens.ends[last - 1] <= (previous := prose.ends[sentence]) <= len(text)
