import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from clinray.text.copying.runs import copied_runs, index_runs


@settings(deadline=None, max_examples=300)
@given(st.lists(st.text("abc", max_size=25), min_size=2, max_size=5), st.data())
def test_runs_agree_with_a_search_of_the_earlier_notes(notes, data):
    ids, offsets = np.array([ord(c) for c in "".join(notes)], np.int32), np.cumsum([0, *map(len, notes)])
    asked = data.draw(st.integers(1, len(notes) - 1))
    earlier, text, first = notes[:asked], notes[asked], offsets[asked]
    runs = copied_runs(index_runs(ids, offsets), first, offsets[asked + 1], first).tolist()

    for start, end, place in runs:
        run = text[start - first : end - first]
        assert place == min(offsets[at] + note.find(run) for at, note in enumerate(earlier) if run in note)
    covered = [token - first for start, end, _ in runs for token in range(start, end)]
    assert covered == [at for at, letter in enumerate(text) if letter in "".join(earlier)]
    shared = (b - a for b in range(len(text) + 1) for a in range(b) if any(text[a:b] in note for note in earlier))
    assert max((end - start for start, end, _ in runs), default=0) == max(shared, default=0)
