import pytest

from clinray.text.clinical.quantities import equal, read_quantities
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose


def same(a, b):
    ours, theirs = read_quantities(read_prose([f"Gave {a}", f"Gave {b}"], headings()))
    return equal(ours, theirs)


@pytest.mark.parametrize(
    "pair",
    [
        *("0.5 g=500mg", "two=2", "twenty-five=25", "one hundred twenty=120", ".5 mg=500 mcg", "1,200=1200.0"),
        *("b.i.d.=every 12 hours", "2 weeks=14 days", "154 lb=70 kg", "12 g/dL=120 g/L", "40%=40 percent", "5 mg=5"),
    ],
)
def test_equal(pair):
    assert same(*pair.split("="))


@pytest.mark.parametrize(
    "pair",
    ["5 mg=5 mcg", "5 mg=5 mL", ".5 mg=5 mg", "daily=twice daily", "3 weeks=3 months", "10.5=10", "170 lb=70 kg"],
)
def test_different(pair):
    assert not same(*pair.split("="))
