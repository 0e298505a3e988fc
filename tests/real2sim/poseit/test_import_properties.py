import zipfile
from itertools import count

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from poseit_sim.errors import PoseItError
from real2sim.importers.clips import import_clips

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)


def test_a_damaged_archive_gives_the_true_episode_or_a_message(release):
    members = [(f"{release.name}/{name}", data) for name, data in release.files().items()]
    archive = release.pack(members, zipfile.ZIP_STORED)
    intact, whole = archive.read_bytes(), release.run(archive, frames=2)[0]
    outcomes = set()

    @seeded
    @given(st.integers(0, 2**32), st.booleans())
    def check(seed, cut):
        rng, data = np.random.default_rng(seed), np.frombuffer(intact, np.uint8).copy()
        data[rng.integers(len(data), size=5)] ^= rng.integers(1, 256, 5, np.uint8)
        archive.write_bytes(data[: rng.integers(len(data) // 2, len(data)) if cut else None].tobytes())
        try:
            (episode,) = release.run(archive, frames=2)
        except PoseItError:
            outcomes.add("message")
            return
        outcomes.add("episode")
        assert episode.labels == whole.labels
        np.testing.assert_array_equal(episode["wrench"][:], whole["wrench"][:])
        np.testing.assert_array_equal(episode["tactile"][:2], whole["tactile"][:2])

    check()
    assert outcomes == {"message", "episode"}


def test_no_name_in_an_archive_writes_outside_the_corpus(release, tmp_path):
    files = release.files()

    @settings(seeded, max_examples=8)
    @given(
        st.lists(st.sampled_from(["../", "..\\", "/", "./", "a/", f"{tmp_path}/"]), min_size=1, max_size=3)
    )
    def check(steps):
        archive = release.pack(
            (f"{''.join(steps)}{release.name}/{name}", data) for name, data in files.items()
        )
        before = set(tmp_path.iterdir())
        corpus = release.run(archive, frames=2, out=tmp_path / f"{len(before)}/b/c/out")
        written = {
            path for top in set(tmp_path.iterdir()) - before for path in top.rglob("*") if path.is_file()
        }
        assert (len(corpus), {path.parent for path in written}) == (1, {corpus.path})

    check()


def test_clips_keep_their_frames_in_order_whatever_their_numbers_and_index(tmp_path):
    folders = (tmp_path / str(number) for number in count())

    @seeded
    @given(
        st.lists(st.integers(0, 10**6), min_size=2, max_size=5, unique=True),
        st.sampled_from(["{}.png", "frame_{:04d}.PNG", "gel 2 ({}).png"]),
        st.sampled_from(",;\t|"),
        st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        st.permutations([("Path", "clip"), ("OBJECT", "mug"), ("label", "Stable"), ("note", "")]),
    )
    def check(numbers, pattern, separator, encoding, columns):
        (clip := next(folders) / "clip").mkdir(parents=True)
        for rank, number in enumerate(sorted(numbers)):
            Image.new("RGB", (4, 4), (200, 200, rank)).save(clip / pattern.format(number))
        rows = (separator.join(row) for row in zip(*columns, strict=True))
        (clip.parent / "index.csv").write_text("\r\n".join(rows), encoding)
        (episode,) = import_clips(clip.parent, clip.parent / "out", lossless=True, workers=1, progress=False)
        assert (episode.labels, episode.meta["object"]) == ({"clip": "pass"}, "mug")
        assert episode["tactile"][:][:, 0, 0, 2].tolist() == list(range(len(numbers)))

    check()
