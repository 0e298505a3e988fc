import pytest

from poseit_sim.corpus.tables import read_table, table_bytes
from poseit_sim.errors import InputError


def read(tmp_path, data):
    (tmp_path / "table.csv").write_bytes(data)
    return [
        (row.text("id"), row.number("p_stable"))
        for row in read_table(tmp_path / "table.csv", ("id", "p_stable"))
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "id,p_stable\ncafé,0.25\n",
        "My results;;\r\n\r\nP Stable;Note;ID\r\n0,25;;café\r\n;;\r\n",
        'id\tp_stable\r"café" \t25%',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text.encode(encoding)) == [("café", 0.25)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"id,score\na,1", "columns id, p_stable"),
        (b"id,p_stable\na,0,25", "line 2 has more cells"),
        (b"id,p_stable\n\na,", "line 3 has no p_stable"),
        (b"id,p_stable\na,yes", "'yes', not a number"),
        (b"id,p_stable,ID\na,1,b", "more than one column"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)


def test_text_is_never_written_as_a_formula(tmp_path):
    rows = [("=1+1", 0.1), ("'quoted", 1 / 3)]
    data = table_bytes(["id", "p_stable"], rows)
    assert b"\n'=1+1," in data
    assert read(tmp_path, data) == rows
