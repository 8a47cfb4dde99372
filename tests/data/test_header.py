import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.data.layout import Reading, filled, find_header
from charcnn.data.load import load_dataset, load_split
from charcnn.data.tables import Table, read_table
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
        "Wie hat es dir heute geschmeckt?;Urteil\n",
        "Story;2023\n",
        ";Urteil\n",
        "评论;类别\n",
        "Umfrage\n" + HEADER,
        "Umfrage;\nKlasse 7B;\n;\n" + HEADER,
        "Umfrage\n\n",
        "Reviews\n" + HEADER,
        "sep=;\n",
        "",
    ],
)
def test_the_data_starts_below_any_title_and_header(save, top):
    table = read_table(save(top + BODY))
    assert [";".join(row) for row in table.to_numpy()] == BODY.splitlines()


def test_no_later_row_is_the_header_by_its_words(save):
    rows = "1,Agent,Bug,It fails\n2,User,Question,How so\n3,User,Bug,It froze\n"
    table = read_table(save("Ticket,From,Type,Message\n" + rows))
    assert list(table) == ["Ticket", "From", "Type", "Message"] and len(table) == 3


def test_a_header_may_leave_most_columns_unnamed(save):
    table = read_table(save("Satz;Urteil;;;\n" + BODY.replace("\n", ";a;b;c\n")))
    assert list(table)[:3] == ["Satz", "Urteil", "column 3"] and len(table) == len(THINGS)


def test_first_rows_that_lack_later_columns_are_still_data(save):
    table = read_table(save("Sehr fein;Ja;;\nZu kalt;Nein;;\n" + BODY.replace("\n", ";a;b\n")))
    assert len(table) == len(THINGS) + 2


def test_the_summary_names_what_was_not_read_as_data(save):
    path = save("Umfrage\nSehr lecker;Naja\n" + BODY + "Der Rest;JA\nOhne Urteil;\n")
    assert load_dataset(path).summary == (
        "Read 9 rows of data.csv (header in row 2 ('Sehr lecker', 'Naja'); passed over 1 row at "
        "the top ('Umfrage'); text from 'Sehr lecker'; label from 'Naja'; skipped 1 (no label)). "
        "Merged 'JA' into 'Ja'."
    )
    assert load_split(path, no_header=True).texts[0] == "Sehr lecker"


@pytest.mark.parametrize(
    "top",
    [
        "Klasse;7B\n" + HEADER,
        "Erstellt;heute\nGeändert;heute\n" + HEADER,
        'Q2;Q1\nWarum?;Wie war es?\n"{""ImportId"":2}";"{""ImportId"":1}"\n',
    ],
)
def test_more_rows_of_header_get_a_message_whose_options_work(save, top):
    path, last = save(top + BODY), top.count("\n")
    with pytest.raises(UserError, match=f"more of the header.*--header-row {last}, or"):
        load_split(path)
    assert load_split(path, header_row=last).labels == ["Nein", "Ja"] * 4
    assert len(load_split(path, no_header=True)) == len(THINGS) + last


def test_a_known_class_shows_that_the_first_row_is_data(save):
    test = save("Sehr fein;Ja\nZu kalt;Nein\n", "test.csv")
    assert load_split(test, label="2", labels=["Ja", "Nein"]).labels == ["Ja", "Nein"]
    assert load_dataset(save(BODY, "train.csv"), test).test.labels == ["Ja", "Nein"]
    assert load_dataset(test.parent).test.labels == ["Ja", "Nein"]


def test_columns_can_be_named_by_any_row_of_the_header(save):
    path = save("Q2;Q1\nWarum?;Wie war es?\n" + BODY)
    assert len(load_split(path, text="Q2", label="Q1", header_row=2)) == len(THINGS)


@pytest.mark.parametrize("top", ["", "Kommentar \n", "Äußerung\n", "text\n"])
@pytest.mark.parametrize("end", ["", ";"])
def test_a_lone_column_keeps_every_text(save, top, end):
    texts = ["# Bug: crash", "Prima", "很好吃", *(f"Der {thing} war gut" for thing in THINGS)]
    table = Table(save((top + "\n".join(texts) + "\n").replace("\n", end + "\n")))
    assert table.read().iloc[:, 0].tolist() == texts
    assert table.notes == [f"header in row 1 ({top[:-1]!r})" if top else "no header"]


def test_a_space_after_each_separator_needs_no_header(save):
    assert load_split(save(BODY.replace(";", ", "))).labels == ["Nein", "Ja"] * 4


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["", " ", "a", "text", "7", "c d e"]), max_size=3)))
def test_no_row_that_fills_the_table_is_passed_over(grid):
    header, first = find_header(grid, Reading())
    assert header in (None, first - 1)
    width = max(map(len, grid), default=0)
    assert all(
        len(filled(row)) < max(width, 1) for i, row in enumerate(grid[:first]) if i != header
    )
