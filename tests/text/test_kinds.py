import json
import os
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.text.choice import KINDS
from charcnn.text.encoders import FIRST, PAD, UNKNOWN, Bytes, Encoder
from charcnn.text.ngrams import Ngrams
from charcnn.text.words import Words

PIECES = [*"ab İß中行,\n😀\u0301\u200d\ud83d\U000323af", "银行", "@me", "http://x.y", "한"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=8)
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def fitted(encoder, *texts):
    return encoder.fit([encoder.prepare(text) for text in texts], 1)


def pieces(encoder, text):
    return [text[start:end] for start, end in encoder.locate(text).spans]


@pytest.mark.parametrize("kind", KINDS)
@quick
@given(text=texts, other=texts, length=st.integers(1, 30), flags=st.tuples(*[st.booleans()] * 3))
def test_every_id_has_a_span_and_ignores_its_batch(kind, text, other, length, flags):
    rewrites = dict(zip(("lower", "social", "pinyin"), flags, strict=True))
    encoder = fitted(KINDS[kind](length=length, **rewrites), "ab 中 a", "İb,")
    located = encoder.locate(text)
    starts, ends = located.spans.T
    assert ((starts >= 0) & (starts < ends) & (ends <= len(text))).all()
    assert ((located.ids > PAD) & (located.ids < encoder.size)).all()
    row = encoder.encode([text, other])[0]
    assert np.array_equal(row[row != PAD], located.ids)
    spread = located.spread(np.ones(len(located.ids)))
    assert len(spread) == len(text) and spread.sum() == pytest.approx(len(located.ids))


@pytest.mark.parametrize("kind", KINDS)
def test_settings_survive_json_and_blanks_are_not_seen(kind):
    encoder = fitted(KINDS[kind](), "naïve café\u00a0x y")
    stored = json.loads(json.dumps(asdict(encoder)))
    assert KINDS[kind](tuple(stored.pop("vocabulary")), **stored) == encoder
    assert encoder.hashed or len(encoder.symbols()) == encoder.size - FIRST
    prepared = [encoder.prepare(text) for text in ("", " \u00a0 ", "中", "café")]
    assert encoder.sees(prepared, encoder.units(prepared)).tolist() == [False, False, False, True]


def test_bytes():
    encoder = fitted(Bytes(length=6), "aé中")
    assert [encoder.symbols()[i - FIRST] for i in encoder.encode(["aé"])[0]] == ["a", "C3", "A9"]
    assert pieces(encoder, "aé中b") == list("aéé中中中")


def test_words():
    encoder = fitted(Words(lower=True, social=True), "the cat, the dog")
    assert encoder.vocabulary == ("the", "cat", "dog")
    assert encoder.encode(["The İbis cat"]).tolist() == [[FIRST, UNKNOWN, FIRST + 1]]
    wanted = ["İt's", "@me", "中", "文", "ok", "😀", "हिन्दी"]
    assert pieces(encoder, "İt's @me: 中文ok😀 हिन्दी!") == wanted
    assert len(fitted(Words(), *(f"w{i}" for i in range(6000))).vocabulary) == 5000


def test_ngrams_are_position_major_and_clipped():
    encoder = fitted(Ngrams(orders=(1, 3)), "abc")
    located = encoder.locate("ab?")
    assert pieces(encoder, "ab?") == ["a", "ab", "a", "ab?", "b", "b?", "?", "?"]
    assert (located.ids.reshape(-1, 2) >= FIRST).tolist() == [[0, 1], [1, 0], [1, 0], [0, 0]]
    assert (encoder.locate("ab").ids.reshape(-1, 2)[:, 1] >= FIRST).tolist() == [1, 1, 0]
    assert encoder.encode([""]).tolist() == [[PAD, PAD]]


def test_a_word_has_the_same_ngrams_at_the_ends_of_a_text_as_inside():
    encoder = fitted(Ngrams(orders=(2, 5)), "a cat sat")
    alone, inside = (set(encoder.locate(text).ids) - {UNKNOWN} for text in ("cat", "a cat sat"))
    assert len(alone) == 5 and alone < inside


def test_ngram_hashes_are_even_and_never_change():
    encoder = Ngrams(tuple(" abcdefghijklmnopqrstuvwxyz"), length=10**6, orders=(6,))
    text = "".join(np.random.default_rng(0).choice(encoder.vocabulary, encoder.buckets))
    filled = len(np.unique(encoder.encode([text]))) / encoder.buckets
    assert filled == pytest.approx(1 - 1 / np.e, abs=0.005)  # as random draws would
    assert encoder.encode(["stored"])[0, :3].tolist() == [172777, 143276, 171663]


def test_pinyin_reads_by_word_and_points_at_the_hanzi():
    encoder = Encoder(pinyin=True)
    assert encoder.prepare("银行行走") == "yi2n ha2ng xi2ng zo3u"
    assert encoder.prepare("NBA的美女 2") == "NBA de me3i nv3 2"
    assert "".join(pieces(encoder, "a中国")) == "a" + "中" * 7 + "国" * 5
    assert pieces(Words(pinyin=True), "a中国!") == ["a", "中", "国"]


def test_pinyin_is_quiet_and_leaves_no_files(tmp_path):
    code = "from charcnn.text import pinyin; list(pinyin.edits('\\u4e2d'))"
    temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, env=os.environ | temporary
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not list(tmp_path.iterdir())


def test_long_ngrams_are_dropped_only_where_they_seldom_recur():
    rng = np.random.default_rng(0)
    hanzi = ["".join(map(chr, rng.integers(0x4E00, 0x4F00, 20))) for _ in range(200)]
    words = [" ".join(rng.choice(["apple", "pear", "plum"], 5)) for _ in range(200)]
    assert Ngrams().fit(hanzi, 1).without_rare_orders(hanzi).orders == (1, 2)
    assert Ngrams().fit(words, 1).without_rare_orders(words).orders == Ngrams().orders


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("银行走，a Σ'", max_size=40), st.integers(1, 15), st.booleans())
def test_pinyin_reads_the_part_of_a_long_text_that_it_would_if_all_were_spelt(
    text, length, backward
):
    short, whole = (
        KINDS["characters"](("a",), n, backward, lower=True, pinyin=True) for n in (length, 999)
    )
    found, wanted = short.locate(text), whole.locate(text)
    assert found.prepared == short.prepare(text)
    assert found.prepared == (wanted.prepared[-length:] if backward else wanted.prepared[:length])
    assert found.spans.tolist() == wanted.spans[:length].tolist()
