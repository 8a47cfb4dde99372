import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.data.header import split_header
from charcnn.data.load import load_split
from charcnn.data.tables import read_table
from charcnn.errors import UserError

THINGS = ("Tee", "Kuchen", "Salat", "Reis", "Saft", "Brei", "Fisch", "Käse")
BODY = "".join(
    f"Der {thing} war gut;{'Ja' if i % 2 else 'Nein'}\n" for i, thing in enumerate(THINGS)
)
HEADER = "Kommentar;Stimmung\n"


@pytest.mark.parametrize(
    "top",
    [
        HEADER,
        "Satz des Kunden;Urteil\n",
        "Wie hat es dir heute geschmeckt?;Urteil\n",
        "Kommentar:;Stimmung:\n",
        "1. Frage;2. Frage\n",
        "评论;类别\n",
        "Klasse;7B\n" + HEADER,
        "Klasse;7B\nLehrerin;Anna\n" + HEADER,
        "Titel;Eine Umfrage in der Mensa\nStand;03.05.2024\n" + HEADER,
        "Quelle:;Mensa\nWie hat es dir geschmeckt?;Urteil\n",
        "Erstellt von;Anna\ntext;Stimmung\n",  # the fix that the message gives
        "sep=;\n",
        "",
    ],
)
def test_the_data_starts_below_an_unfamiliar_header(save, top):
    table = read_table(save(top + BODY))
    assert [";".join(row) for row in table.to_numpy()] == BODY.splitlines()


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("Das Brot war trocken;naja", BODY.replace("Ja", "ja").replace("Nein", "nein")),
        ("Das Brot war heute schon wieder viel zu trocken;Naja", BODY),
        ("Das Brot war trocken.;Naja", BODY),
        ("01.03.2024;Trocken;Naja", BODY.replace("Der", "02.03.2024;Der")),
    ],
)
def test_a_first_row_whose_label_never_recurs_is_kept(save, top, body):
    assert ";".join(read_table(save(f"{top}\n{body}")).loc[1]) == top


@pytest.mark.parametrize("first", ["Das Brot war trocken;Naja", "Trocken;Nein"])
def test_an_odd_first_row_under_a_header_is_data(save, first):
    assert ";".join(read_table(save(f"{HEADER}{first}\n{BODY}")).loc[2]) == first


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("Erstellt von;Anna\n" + HEADER, r"row 1 \('Erstellt von', 'Anna'\) or row 2 .* 'text'"),
        ("Das Brot war trocken;Naja\n", r"header or with data in row 1 \('Das Brot.* 'text'"),
    ],
)
def test_a_row_that_could_be_either_gets_a_message_whose_fix_works(save, top, message):
    with pytest.raises(UserError, match=message):
        read_table(save(top + BODY))
    assert len(load_split(save("text;Stimmung\n" + top + BODY))) == len(THINGS) + top.count("\n")
    header = top.splitlines()[-1].split(";")
    rows = load_split(save(top + BODY), text=header[:1], label=header[1])
    assert (list(rows.rows), len(rows)) == (header, len(THINGS))


@pytest.mark.parametrize("top", ["", "Kommentar \n", "Äußerung\n", "# Exported: today\ntext\n"])
@pytest.mark.parametrize("end", ["", ";"])
def test_a_lone_column_keeps_every_text(save, top, end):
    texts = ["Nicht gut", "Prima", "很好吃", *(f"Der {thing} war gut" for thing in THINGS)]
    lines = (top + "\n".join(texts) + "\n").replace("\n", end + "\n")
    assert read_table(save(lines)).iloc[:, 0].tolist() == texts


def test_a_space_after_each_separator_needs_no_header(save):
    assert load_split(save(BODY.replace(";", ", "))).labels == ["Nein", "Ja"] * 4


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["", " ", "a", "B:", "7", "c d e f", "g?"]), max_size=3)))
def test_any_grid_gives_its_last_rows_in_order_or_a_message(grid):
    try:
        _, rows = split_header("data.csv", enumerate(grid, 1))
    except UserError as error:
        assert "not clear" in str(error)
        return
    kept = [cells for _, cells in rows if "".join(cells).strip()]
    assert not kept or kept == [cells for cells in grid if "".join(cells).strip()][-len(kept) :]
