import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.config.arguments import points, read_arguments, read_value, write_value
from fairsweep.errors import UserError
from fairsweep.passwords import redact

TEXT = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=12)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT


def grid(*words):
    return list(points(read_arguments(words).overrides))


@given(SCALARS | st.lists(SCALARS, max_size=3))
def test_a_spelled_value_reads_back(value):
    assert repr(read_value(write_value(value))) == repr(value)


@pytest.mark.parametrize(
    "words", [["seeds=[0,1,2]"], ["seeds=0,1,2"], ["seeds=range(3)"], ["seeds=[0,", "1,", "2]"]]
)
def test_seeds_are_one_list_however_written(words):
    assert grid("-m", *words) == [{"seeds": [0, 1, 2]}]


def test_a_sweep_keeps_the_types_of_its_values():
    found = [point["key"] for point in grid("key=1,0.5,inf,null,'1','a,b',[x,y]")]
    assert repr(found) == repr([1, 0.5, float("inf"), None, "1", "a,b", ["x", "y"]])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(text, text) for text in (">50K", "Männlich", "data (1).csv", "it's", "a&b!")]
    + [("[Größe,sex]", ["Größe", "sex"])],
)
def test_the_quoting_that_a_message_shows_works(typed, meant):
    with pytest.raises(UserError, match="needs quotes") as raised:
        grid(f"dataset.positive={typed}")
    advice = shlex.split(str(raised.value).partition("own: ")[2])
    assert grid(*advice) == [{"dataset.positive": meant}]


def test_a_huge_grid_is_refused():
    with pytest.raises(UserError, match="100,000 jobs"):
        grid("a=range(1000)", "b=range(1000)")


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://ann:s3cret@db/optuna", "postgresql://ann:***@db/optuna"),
        ("http://ann:s3@c/r:et@host:5000", "http://ann:***@host:5000"),
        ("postgresql://db/optuna?password=s3cret&x=1", "postgresql://db/optuna?password=***&x=1"),
        ("http://127.0.0.1:5000/path", "http://127.0.0.1:5000/path"),
    ],
)
def test_passwords_are_hidden(address, shown):
    assert redact(f"cannot reach {address} now") == f"cannot reach {shown} now"


def test_underscores_make_a_name_unless_they_mark_thousands():
    assert grid("a=2027_01_02", "b=10_000") == [{"a": "2027_01_02", "b": 10_000}]
