import hashlib
import io
import json
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from poseit_sim.cli.main import main
from poseit_sim.objects import ObjectSet, sample_grasp, ycb

NAME = "016_pear"


def archive_files(shape=NAME):
    mesh = ObjectSet(shape).get(shape).mesh
    lines = ["mtllib textured.mtl", "usemtl skin", "vt 0.5 0.5"]
    lines += [f"v {x} {y} {z}" for x, y, z in mesh.vertices]
    lines += [f"f {a}/1 {b}/1 {c}/1" for a, b, c in mesh.faces + 1]
    png = io.BytesIO()
    Image.new("RGB", (8, 8), (10, 200, 30)).save(png, "PNG")
    return {
        f"{NAME}/google_16k/textured.obj": "\n".join(lines).encode(),
        f"{NAME}/google_16k/textured.mtl": b"newmtl skin\nmap_Kd texture_map.png\n",
        f"{NAME}/google_16k/texture_map.png": png.getvalue(),
    }


def pack(files):
    """Text values become symbolic links."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                tar.addfile(member)
            else:
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Serves an archive on this machine, or none, and runs the command against it."""
    served = tmp_path / "served"
    served.mkdir()
    monkeypatch.setenv("no_proxy", "*")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def run(archive, name=NAME):
        if archive is not None:
            (served / f"{NAME}_google_16k.tgz").write_bytes(archive)
        url = f"http://127.0.0.1:{server.server_port}"
        return CliRunner().invoke(main, ["assets", "fetch", name, "--url", url, "--json"])

    yield run
    server.shutdown()
    server.server_close()


def test_fetched_textures_are_used_only_when_asked_for(fetch, cache, tmp_path):
    result = fetch(pack({**archive_files(), "../../stray.txt": b"x"}))
    assert json.loads(result.stdout)["downloaded"] == [NAME]
    assert not list(tmp_path.rglob("stray.txt"))
    assert [path.name for path in (cache / "ycb").iterdir()] == [NAME]
    assert ObjectSet(NAME).get(NAME).mesh.texture is None
    assert ObjectSet(NAME, ycb_textures="fetched").get(NAME).mesh.texture[0, 0].tolist() == [10, 200, 30]
    assert json.loads(fetch(b"not read again").stdout)["downloaded"] == []


def test_the_checksum_decides(fetch, cache, monkeypatch):
    archive = pack(archive_files())
    monkeypatch.setitem(ycb.catalogue()[NAME], "archive_sha256", hashlib.sha256(archive).hexdigest())
    assert "does not match its checksum" in fetch(archive + b"\0").stderr
    assert not cache.exists()
    assert fetch(archive).exit_code == 0


@pytest.mark.parametrize(
    ("make_archive", "message"),
    [
        (lambda: None, "404"),
        (lambda: pack({**archive_files(), f"{NAME}/google_16k/textured.mtl": b""}), "missing or damaged"),
        (lambda: b"<html>Sign in</html>", "is not the textured scan"),
        (lambda: pack(archive_files())[:50_000], "is not the textured scan"),
        (lambda: pack({"readme.txt": b"x"}), "textured.obj"),
        (lambda: pack({f"{NAME}/google_16k/textured.obj": "../elsewhere"}), "not a plain file"),
        (lambda: pack(archive_files("013_apple")), "its shape differs"),
        (lambda: pack({**archive_files(), f"{NAME}/google_16k/texture_map.png": b"x"}), "missing or damaged"),
    ],
)
def test_a_bad_download_leaves_nothing(fetch, cache, make_archive, message):
    result = fetch(make_archive())
    assert result.exit_code == 1
    assert message in result.stderr
    assert not list(cache.glob("ycb/*"))


def test_fetch_keeps_what_it_finds_and_knows_its_names(fetch, cache):
    notes = cache / "ycb" / NAME / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    assert "exists but is not a whole" in fetch(None).stderr
    assert notes.read_text() == "mine"
    assert NAME in fetch(None, "pear").stderr


def test_real_textures_change_only_the_looks(real_data):
    sets = ObjectSet("ycb"), ObjectSet("ycb", ycb_textures=real_data / "ycb")
    assert len(sets[1].identity["ycb_textures"]) == 7
    for name in sets[1].identity["ycb_textures"]:
        plain, textured = (objects.get(name) for objects in sets)
        assert textured.mesh.texture.std() > 5
        first, second = (sample_grasp(obj, np.random.default_rng(0)) for obj in (plain, textured))
        assert np.array_equal(first.tool_T_object, second.tool_T_object)
