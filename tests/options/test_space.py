import pytest

from clinray.errors import InputError
from clinray.options.space import Space, shipped_spaces


def test_every_shipped_space_is_valid_and_named_after_what_it_tunes():
    assert {"tm-hgnn", "dsprov", "cascade"} <= set(shipped_spaces())
    assert all(Space.load(name).name == name for name in shipped_spaces())


def test_values_take_their_settings_types(tmp_path):
    (file := tmp_path / "mine.yaml").write_text(
        "model: tm-hgnn\nsearch:\n  learning_rate: {low: 1e-4, high: 1}\n  epochs: 5\n"
    )
    search = Space.load(str(file)).search
    assert (search["learning_rate"].low, type(search["learning_rate"].high), search["epochs"]) == (0.0001, float, [5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: tm-hgnn\nsearch: {droput: [0.1]}", "did you mean dropout"),
        ("model: tm-hgnn\nsearch: {dropout: [0.1, lots]}", "dropout: Input should be a valid number"),
        ("model: tm-hgnn\nsearch: {dropout: {low: 0, high: 2}}", "less than 1"),
        ("model: tm-hgnn\nsearch: {dropout: {low: 0, high: 0.5, log: true}}", "low of 0"),
        ("model: tm-hgnn\nsearch: {epochs: {low: 9, high: 3}}", "low under high"),
        ("model: tm-hgnn\nsearch: {epochs: {low: 1.5, high: 3}}", "valid integer"),
        ("model: tm-hgnn\nsearch: {hidden: {low: 16, high: 64}}", "multiple of 16"),
        ("method: dsprov\nsearch: {keep: []}", "no values"),
        ("method: magic\nsearch: {keep: 1}", "either a model, or a method"),
        ("model: tm-hgnn", "search: Field required"),
        ("model: [", "not valid YAML"),
    ],
)
def test_a_wrong_space_is_refused(tmp_path, text, message):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Space.load(str(file))
