from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from poseit_sim.corpus import LABELS, Corpus, Episode, Stream, build_corpus, join_parts
from poseit_sim.errors import InputError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)
dtypes = arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes() | st.just(np.uint8)


@st.composite
def streams(draw):
    times = sorted(draw(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=4)))
    shape = draw(st.sampled_from([(), (6,), (0,), (1, 1, 3), (5, 7, 3), (33, 32)]))
    return Stream(times, draw(arrays.arrays(dtypes, (len(times), *shape))))


episodes = st.builds(
    Episode,
    name=st.text(),
    meta=st.dictionaries(st.text(), json_values, max_size=2),
    labels=st.dictionaries(st.text(), st.sampled_from(LABELS), max_size=2),
    phases=st.just({}),
    streams=st.dictionaries(
        st.sampled_from(["depth", "times", "truth/times", "é 1.a"]), streams(), max_size=3
    ),
)


def write(out, made, count=None, **options):
    usual = {
        "origin": "recorded",
        "settings": {},
        "seed": None,
        "workers": 1,
        "lossless": True,
        "progress": False,
    }
    return build_corpus(out, episodes=count or len(made), make_episode=made.__getitem__, **usual | options)


@seeded
@given(episodes)
def test_any_episode_comes_back_exactly(made):
    with TemporaryDirectory() as folder:
        (stored,) = write(folder, [made])
        assert (stored.name, stored.meta, stored.labels) == (made.name, made.meta, made.labels)
        assert list(stored.streams) == list(made.streams)
        for name, stream in made.streams.items():
            np.testing.assert_array_equal(stored[name].times, stream.times)
            np.testing.assert_array_equal(stored[name][::-1], stream[::-1])
            assert stored[name][:].dtype.name == stream[:].dtype.name


@settings(seeded, max_examples=15)
@given(st.lists(episodes, min_size=1, max_size=4), st.data())
def test_any_extensions_and_parts_give_one_digest(made, data):
    some = st.integers(1, len(made))
    with TemporaryDirectory() as folder:
        for count in [*sorted(data.draw(st.sets(some))), None]:
            extended = write(f"{folder}/extended", made, count)
        count = data.draw(some)
        order = data.draw(st.permutations(range(count)))
        parts = [write(f"{folder}/{number}", made, shard=f"{number}/{count}").path for number in order]
        joined, whole = join_parts(parts, f"{folder}/joined"), write(f"{folder}/whole", made)
        assert extended.digest == joined.digest == whole.digest
        assert extended.labels == joined.labels == whole.labels


def test_any_damage_to_a_shard_is_named_and_a_cut_one_is_never_read(build):
    corpus = build(episodes=1)
    shard = next(corpus.path.glob("*.h5"))
    intact = shard.read_bytes()

    @seeded
    @given(st.integers(0, len(intact) - 1), st.integers(1, 255))
    def check(place, flip):
        for data in (intact[:place] + bytes([intact[place] ^ flip]) + intact[place + 1 :], intact[:place]):
            shard.write_bytes(data)
            assert list(corpus.damaged_shards()) == [shard.name]
        with np.testing.assert_raises(InputError):
            Corpus(corpus.path)[0]["wrench"]

    check()
