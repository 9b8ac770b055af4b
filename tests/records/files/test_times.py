from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinray.records.files.times import BadValue, Clock

SPELLINGS = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M:%S", "%d %b %Y %H:%M:%S", "%d-%b-%Y %H:%M:%S"]
SPELLINGS += [
    "%B %d, %Y %I:%M:%S %p",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d.%m.%Y %H:%M:%S",
    "%Y%m%d %H:%M:%S",
]
TIMES = st.datetimes(datetime(1800, 1, 1), datetime(2300, 1, 1)).map(lambda time: time.replace(microsecond=0))


def read(*texts, clock=None, **options):
    return (clock or Clock()).read(pa.array(texts), **options).to_pylist()


@settings(derandomize=True, deadline=None)
@given(st.lists(TIMES, max_size=5), st.sampled_from(SPELLINGS))
def test_any_spelling_gives_the_same_times(times, spelling):
    times.append(datetime(2024, 3, 25, 0, 30))  # settles whether the day comes first
    assert read(*(time.strftime(spelling) for time in times), None) == [*times, None]


@settings(derandomize=True, deadline=None)
@given(TIMES, st.integers(-47, 56), st.sampled_from(["%Y-%m-%d %H:%M:%S%z", None]))
def test_any_zone_gives_the_same_instant(time, quarters, spelling):
    local = time.replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=15 * quarters)))
    assert read(local.strftime(spelling) if spelling else local.isoformat()) == [time]


def test_day_or_month_first_is_asked_for_unless_the_source_has_settled_it():
    with pytest.raises(BadValue) as refusal:
        read("05/05/2024", "01/02/2024")
    assert (refusal.value.index, "--date-order" in refusal.value.option) == (1, True)
    assert read("01/02/2024", clock=Clock("month-first")) == [datetime(2024, 1, 2)]
    read("25/03/2024", clock=(clock := Clock()))
    assert read("01/02/2024", clock=clock) == [datetime(2024, 2, 1)]
    with pytest.raises(BadValue):
        read("03/25/2024", clock=clock)


def test_times_with_and_without_a_zone_are_mixed_only_once_the_zone_is_named():
    read("2024-07-01T12:00:00Z", clock=(clock := Clock()))
    with pytest.raises(BadValue) as refusal:
        read("2024-07-01 08:00", clock=clock)
    assert "--timezone" in refusal.value.option
    times = read(
        "2024-07-01T12:00:00Z",
        "2024-07-01 08:00",
        "2024-01-01",
        clock=Clock(timezone="America/New_York"),
        day_ends=True,
    )
    assert times == [datetime(2024, 7, 1, 12), datetime(2024, 7, 1, 12), datetime(2024, 1, 2, 4, 59, 59)]


@pytest.mark.parametrize(
    "text", ["2024-02-30", "2024-01-01 25:00", "45321", "1700000000", "12:30", "March 2024", "soon"]
)
def test_what_is_no_time_is_refused(text):
    with pytest.raises(BadValue):
        read(text)
