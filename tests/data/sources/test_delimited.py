import csv
import gzip

import pytest

from fairbound.data import Options, load
from fairbound.errors import InputError

OPTIONS = Options("approved", "sex")


def text(frame, **how):
    return frame.to_csv(index=False, **how)


def european(frame):
    def respell(number):
        return f"{number:,}".translate(str.maketrans(",.", ".,"))

    numbers = {name: frame[name].map(respell) for name in ("income", "balance")}
    return text(frame.assign(**numbers), sep=";", date_format="%d.%m.%Y")


WRITERS = {
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" ", na_rep="NA").replace(" Male ", "   Male  "),
    "european": european,
    "utf-8 mark": lambda f: text(f).encode("utf-8-sig"),
    "utf-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "windows": lambda f: text(f, lineterminator="\r\n").encode("cp1252"),
    "old mac": lambda f: text(f, lineterminator="\r"),
    "mixed ends": lambda f: text(f).replace("\n", "\r\n", 40).rstrip(),
    "titles": lambda f: "sex,approved\n\nsep=,\nPerson,,,,,,Outcome,\n" + text(f),
    "blank rows": lambda f: text(f).replace("\n", "\n\n   \n,,,,,,,\n", 3),
    "padded": lambda f: text(f, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "trailing comma": lambda f: text(f).replace("\n", ",\n"),
    "rows with a trailing comma": lambda f: text(f[:0]) + text(f.assign(z=""), header=False),
    "marks": lambda f: text(f, na_rep="N/A"),
    "pasted": lambda f: text(f[:100]) + text(f[100:]),
    "utf-32": lambda f: text(f).encode("utf-32"),
    "some rows with a trailing comma": lambda f: (
        text(f[:9]) + text(f[9:99], header=False).replace("\n", ",\n") + text(f[99:], header=False)
    ),
    "row names from R": lambda f: f.to_csv(index_label=False),
    "questions": lambda f: text(f).replace(
        "\n", "\nWhen?,EUR,EUR,,Where?,,Your sex?,Approved?\n", 1
    ),
    "footer of two fields": lambda f: text(f) + "\nPrinted by,the bank\n",
    "footer": lambda f: text(f) + "Total,1,2,3,,,,150\nSource: the bank\n# Draft, 2021\n",
}


@pytest.mark.parametrize("name", WRITERS)
def test_an_untidy_file_reads_as_the_frame(loans, tmp_path, assert_same, name):
    content = WRITERS[name](loans)
    path = tmp_path / "loans.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    dataset = load(path, OPTIONS)
    assert_same(dataset.rows(), load(loans, OPTIONS).rows())
    assert dataset.describe()["rows"]["read"] == 300


def test_a_file_with_no_header(loans, tmp_path, assert_same):
    path = tmp_path / "loans.data.gz"
    path.write_bytes(gzip.compress(f"|a remark\n{text(loans, header=False)}".encode()))
    named = load(path, Options("approved", "sex", names=list(loans)))
    assert_same(named.rows(), load(loans, OPTIONS).rows())
    assert load(path, Options(8, "column7")).describe()["rows"]["used"] == 300
    with pytest.raises(InputError, match="no header, so its columns are column1 to column8"):
        load(path, OPTIONS)


def test_cells_that_readers_often_lose(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text('x,x,sex,approved\n#1,1,F,0\n"two\nlines",1,M,1\n5" nail,1.6,F,1\n')
    first, second = load(path, OPTIONS).rows().columns
    assert first.levels == ("#1", '5" nail', "two\nlines")
    assert (second.name, second.levels) == ("x.1", ("1", "1.6"))


@pytest.mark.parametrize("gaps", [1, 150, 290])
def test_rows_may_drop_their_empty_last_fields(loans, tmp_path, assert_same, gaps):
    frame = loans.assign(branch=[None] * gaps + ["North"] * (300 - gaps))
    frame = frame.sample(frac=1, random_state=0)
    (path := tmp_path / "t.csv").write_text(text(frame).replace(",\n", "\n") + "\nTotal,1,2\n")
    dataset = load(path, OPTIONS)
    assert_same(dataset.rows(), load(frame, OPTIONS).rows())
    assert dataset.describe()["rows"]["read"] == 300
    assert any("last fields are absent" in warning for warning in dataset.warnings)


@pytest.mark.parametrize("last", ['5"', "5"])
def test_a_stray_quote_between_tabs_swallows_no_rows(tmp_path, last):
    path = tmp_path / "t.tsv"
    path.write_text(f'sex\tapproved\tx\nF\t1\t"Big\nM\t0\tb\nF\t0\t{last}\nM\t1\tb\n')
    assert load(path, OPTIONS).rows().columns[0].levels == ('"Big', last, "b")


def test_names_and_words_keep_their_spelling(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes("m²,年齢（歳）,sex,approved\n№ 1,１２,F,0\n½ day,３,M,1\n".encode("utf-8-sig"))
    columns = load(path, Options("approved", "sex", encoding="utf-8-sig")).rows().columns
    found = {column.name: column.levels for column in columns}
    assert found == {"m²": ("½ day", "№ 1"), "年齢（歳）": ("3", "12")}


def test_another_encoding_can_be_named(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes("x,sex,approved\n1,ж,0\n1,м,1\n".encode("cp1251"))
    assert load(path, Options("approved", "sex", encoding="cp1251")).rows().groups == ("ж", "м")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b"x,sex,approved\n", "no rows"),
        (b"x,sex,approved\n" + b"1,F,0\n" * 5 + b"M,1\n1,M,1\n", "Row 7 of t.csv has 2 fields"),
        (b"sex,approved,x\n" + b"F,no,a\n" * 5 + b"no,a\nM,no,a\n", "Row 7 of t.csv has 2"),
        (b"x,sex,approved,z\n1,F,0,5\n1,M,1,5\n1,M,1", "Row 4 of t.csv has 3 fields"),
        (b'sex,approved,x\nF,0,"big\nM,1,a\nM,0,5"\nF,1,a\n', "quote"),
        (b"x,sex,approved\n1,F,0\n1,M,1\n1,2,M,1\n", "Row 4 of t.csv has 4 fields"),
        (b'x,sex,approved\n1,F,0\n1,M,1\n"1,M,1\n1,F,1\n', "quote"),
        (b'sex,approved,x\nF,0,1\nM,1,1\nM,1,"1\nF,1,1\nF,0,2\n', "quote"),
        (b"x,sexe,approved\n1,F,0\n", "Did you mean 'sexe'"),
        (bytes(range(256)), "encoding"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, content, said):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=said):
        load(path, OPTIONS)
