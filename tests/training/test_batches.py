import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.training import batches
from charcnn.training.batches import Examples

TEXT = "".join(map(chr, range(0x4E00, 0x4E00 + 256)))  # no character comes twice


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_crop_is_a_piece_of_its_text_and_every_scale_is_as_likely(rng):
    pieces = batches.crop([TEXT] * 4000, 1, rng)
    assert all(piece in TEXT for piece in pieces)
    octaves = np.histogram([len(piece) for piece in pieces], [16, 32, 64, 128, 257])[0]
    assert octaves.sum() == 4000 and octaves / 4000 == pytest.approx([0.25] * 4, abs=0.03)
    assert np.mean([TEXT.startswith(piece) for piece in pieces]) == pytest.approx(0.27, abs=0.03)
    assert any(TEXT.endswith(piece) and piece != TEXT for piece in pieces)


@pytest.mark.parametrize("share", [0, 0.3])
def test_only_the_share_is_cropped_and_short_texts_never(rng, share):
    pieces = batches.crop([TEXT, "short", ""] * 1000, share, rng)
    assert np.mean([piece != TEXT for piece in pieces[::3]]) == pytest.approx(share, abs=0.04)
    assert set(pieces[1::3]) == {"short"} and set(pieces[2::3]) == {""}


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_text_is_joined_only_to_others_of_its_class(rng, share):
    classes = np.arange(600) % 3
    examples = Examples([f"{'abc'[label]}{i:03}" for i, label in enumerate(classes)], classes)
    joined = batches.join(examples, share, 19, rng)
    for old, new in zip(examples.texts, joined, strict=True):
        assert new.startswith(old) and {word[0] for word in new.split()} == {old[0]}
    lengths = np.array([len(text) for text in joined])
    assert (lengths > 4).mean() == pytest.approx(share, abs=0.05)
    assert lengths.max() == (19 if share else 4)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 400), st.integers(1, 9))
def test_an_epoch_holds_every_row_once_in_as_many_batches_as_the_loop_expects(rows, size):
    rng = np.random.default_rng(rows)
    epoch = batches.batches(rng.integers(50, size=rows), size, rng)
    assert sorted(np.concatenate(epoch)) == list(range(rows))
    assert len(epoch) == -(-rows // size) and max(map(len, epoch)) <= size
