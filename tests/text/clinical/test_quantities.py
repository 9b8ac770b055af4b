import pytest

from clinray.text.clinical.quantities import equal
from clinray.text.clinical.reading import read


def same(a, b):
    ours, theirs = read([f"Gave {a}", f"Gave {b}"]).quantities
    return equal(ours, theirs)


@pytest.mark.parametrize(
    "pair",
    [
        *("0.5 g=500mg", "two=2", "twenty-five=25", "one hundred twenty=120", ".5 mg=500 mcg", "1,200=1200.0"),
        *("b.i.d.=every 12 hours", "2 weeks=14 days", "154 lb=70 kg", "12 g/dL=120 g/L", "40%=40 percent", "5 mg=5"),
        *("0,125 mg=125 mcg", "5 000 units=5,000 units", "1½=1.5", "6/52=six weeks", "(mcg): 125=0.125 mg", "nocte=od"),
    ],
)
def test_equal(pair):
    assert same(*pair.split("="))


@pytest.mark.parametrize(
    "pair",
    [
        "5 mg=5 mcg",
        "5 mg=5 mL",
        ".5 mg=5 mg",
        "daily=twice daily",
        "3 weeks=3 months",
        "10.5=10",
        "170 lb=70 kg",
        "0,125=125",
        "<5=>5",
    ],
)
def test_different(pair):
    assert not same(*pair.split("="))
