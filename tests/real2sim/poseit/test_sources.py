import json
import random
import zipfile
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from poseit_sim.errors import InputError
from real2sim.cli import main
from real2sim.importers import archive

NAMES = [f"{name}_1612558475_F5_pose{pose}" for name, pose in (("bangle", 1), ("fork", 16), ("mug", 2))]
QUICK = {"frames": 2, "without": ["rgb"]}


@pytest.fixture
def members(release):
    return [(f"a/Gelsight/{name}/{file}", data) for name in NAMES for file, data in release.files().items()]


def listing(folder):
    return {path for path in folder.rglob("*") if "corpus-" not in str(path)}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("zip64", [False, True])
def test_an_archive_in_any_order_gives_the_folders_corpus(release, members, monkeypatch, method, zip64):
    for name, under in zip(NAMES, ("", "Gelsight", "deep/er/rgb"), strict=True):
        release.write(release.files(), name, under)
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    members = [(name.replace("a/", "../../", 1) if "fork" in name else name, data) for name, data in members]
    members += [("a/Gelsight/", b""), (f"__MACOSX/{NAMES[0]}/label.csv", b"other")]
    random.Random(0).shuffle(members)
    packed = release.pack(members, method)
    before = listing(release.folder)
    corpus = release.run(packed, **QUICK)
    assert ([episode.name for episode in corpus], corpus.failures) == (NAMES, [])
    assert corpus.digest == release.run(release.tree, **QUICK).digest
    assert listing(release.folder) == before


def test_only_the_frames_that_are_kept_are_read(release, monkeypatch):
    read, opened = archive.read_member, []

    def watched(file, member, limit):
        opened.append(member.name)
        return read(file, member, limit)

    monkeypatch.setattr(archive, "read_member", watched)
    release.episode(release.files(), frames=3)
    assert len(opened) == 4 + 2 * 2 * 3


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize(("padding", "whole"), [(0, 2), (10**5, 2), (0, 3)])
def test_a_download_cut_short_gives_its_whole_episodes(release, members, monkeypatch, zip64, padding, whole):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    path = release.pack(members)
    with zipfile.ZipFile(path) as intact:
        cut = intact.start_dir + 500 if whole == 3 else intact.infolist()[-30].header_offset + 200
    path.write_bytes(path.read_bytes()[:cut] + bytes(padding))
    corpus = release.run(release.folder, **QUICK)
    assert [episode.name for episode in corpus] == NAMES[:whole]
    assert ["cut short" in failure.reason for failure in corpus.failures] == [True] * (3 - whole)


@pytest.mark.parametrize("zip64", [False, True])
def test_a_cut_archive_that_was_written_to_a_pipe_gives_its_whole_members(tmp_path, zip64):
    decoy = b"PK\7\x08" + bytes(12) + b"PK\3\4"
    contents = [b"", b"a" + decoy, *(bytes(2**16 - short) for short in (0, 3, 27, 28)), b"cut" * 999]
    with (tmp_path / "piped.zip").open("w+b") as file:
        pipe = SimpleNamespace(write=file.write, flush=file.flush)
        with zipfile.ZipFile(pipe, "w") as piped:
            for number, data in enumerate(contents):
                with piped.open(str(number), "w", force_zip64=zip64) as member:
                    member.write(data)
        length = file.truncate(piped.start_dir - 100)
        members = list(archive.records(file, 0, length))
        assert [archive.read_member(file, member, 2**20) for member in members] == contents[:-1]


def test_a_flipped_byte_in_the_archive_is_caught(release, members):
    path = release.pack(members, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"pose,pass", b"pose,slip", 1))
    corpus = release.run(path, **QUICK)
    assert len(corpus) == 2
    assert "label.csv cannot be read: it is damaged" in corpus.failures[0].reason


def test_copies_of_an_episode_are_joined_and_must_agree(release):
    files = release.files()
    release.write({name: data for name, data in files.items() if "gelsight" in name}, NAMES[0], "part 1")
    release.write({name: data for name, data in files.items() if "gelsight" not in name}, NAMES[0], "part 2")
    release.write(files, NAMES[1], "part 1")
    release.write({"label.csv": release.files(shake="pass")["label.csv"]}, NAMES[1], "part 2")
    (release.tree / "part 1/loop").symlink_to(release.tree)
    corpus = release.run(release.tree, **QUICK)
    assert [episode.name for episode in corpus] == NAMES[:1]
    assert "label.csv differs between two copies" in corpus.failures[0].reason


def test_an_interrupted_import_resumes_and_a_changed_source_does_not(release, members, monkeypatch):
    path, out, read = release.pack(members), release.folder / "resumed", archive.read_member

    def unplugged(file, member, limit):
        if "mug" in member.name:
            raise OSError(5, "Input/output error")
        return read(file, member, limit)

    with monkeypatch.context() as patch:
        patch.setattr(archive, "read_member", unplugged)
        with pytest.raises(InputError, match="resumes"):
            release.run(path, out=out, **QUICK)
    assert release.run(path, out=out, **QUICK).digest == release.run(path, workers=2, **QUICK).digest
    with pytest.raises(InputError, match="has grown or changed"):
        release.run(release.pack(members[:-1]), out=out, **QUICK)


def test_an_episode_unpacked_beside_the_archive_does_not_hide_the_rest(release, members):
    path = release.pack(members)
    release.write(release.files(), NAMES[0])
    assert release.run(release.folder, **QUICK).digest == release.run(path, **QUICK).digest


def test_a_folder_that_has_grown_does_not_pass_for_imported(release):
    release.write({"label.csv": b""}, NAMES[0])
    corpus = release.run(release.write(release.files()), **QUICK)
    with pytest.raises(InputError, match="has grown or changed"):
        release.run(release.write(release.files(), NAMES[0]), out=corpus.path, **QUICK)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Quota exceeded", "not a ZIP archive"),
        (b"", "not a ZIP archive"),
        (b"PK\5\6" + bytes(18), "no PoseIt"),
    ],
)
def test_another_file_is_refused_before_anything_is_written(release, content, message):
    (release.folder / "gelsight.zip").write_bytes(content)
    with pytest.raises(InputError, match=message):
        release.run(release.folder / "gelsight.zip")
    assert [path.name for path in release.folder.iterdir()] == ["gelsight.zip"]


def test_the_command_lists_what_it_left_out_and_compares_with_the_release(release):
    release.write(release.files(shake="0.5") | {"robot.csv": b"time,a\n"})
    release.write(release.files(), "fork_1612558475_F5_pose3 (1)")
    command = [
        "import",
        "poseit",
        str(release.tree),
        str(release.folder / "out"),
        "--frames=2",
        "--workers=1",
    ]
    text = CliRunner().invoke(main, command).stdout
    for expected in ("pose3 (1): Its name is not", "robot.csv was left out of 1", "The counts differ"):
        assert expected in text
    comparison = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)["release"]
    assert not comparison["matches"]
    assert comparison["counts"]["grasp slip"] == {"imported": 1, "release": 777}
    assert comparison["counts"]["shake unlabelled"] == {"imported": 1, "release": 1}
