"""Files as people save them give the clean file's result, or a message that names the line."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpverify as dp
from dpverify.leakage import matrix_files, sample_files, tables
from dpverify.leakage.estimation import estimate
from dpverify.leakage.figures import LeakageError
from dpverify.leakage.matrix_files import read_matrix, read_prior
from dpverify.leakage.sample_files import read_samples

ROWS = "1,0.5,1200\n2,-1.25,30\n1,2.5,7\n2,0.75,4\n1,1.5,2\n2,3.5,2\n"
NAMED = "secret,time,size\n" + ROWS
MATRIX = [[0.5, 0.25, 0.25], [0.1, 0.2, 0.7]]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "table.csv"

    def save(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        NAMED,
        "\N{BYTE ORDER MARK}" + NAMED.replace("\n", "\r\n"),
        NAMED.replace("\n", "\r"),
        NAMED.replace(",", "\t"),
        NAMED.replace(",", " , "),
        ROWS.replace(",", "   ").replace("\n", " \n "),
        NAMED.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        re.sub(r"[^,\n]+", r'"\g<0>"', NAMED).replace("1200", "1,200"),
        "Trial 3,,\n,,\n" + NAMED + ",,\n\n",
        "Trial of May,,\n" + ROWS,
        "# a comment, with a comma\n" + NAMED.replace("\n", ",\n"),
        ",secret,time,size\n" + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS.split())),
        ROWS.replace("-1.25", "\N{MINUS SIGN}1.25").replace("1,2.5", "1.0,25e-1"),
    ],
)
def test_samples_as_people_save_them(saved, text):
    samples = read_samples(saved(text))
    table = np.column_stack([np.array(samples.labels)[samples.secrets], samples.numbers])
    assert table.tolist() == np.loadtxt(ROWS.split(), delimiter=",").tolist()
    assert not samples.words.any()


@pytest.mark.parametrize("header", ["", "disease,answer\n"])
def test_text_labels_lose_no_row(saved, header):
    samples = read_samples(saved(header + "flu,yes\ncold,no\n" * 3))
    assert (samples.labels, len(samples.secrets)) == (("flu", "cold"), 6)


def test_bit_strings_stay_apart_and_lookalikes_are_named(saved):
    assert dp.leakage(saved("a,01\nb,001\n" * 9)).observations == 2
    assert (
        "'Yes', in column 2 of line 5" in dp.leakage(saved("a,yes\nb,no\n" * 2 + "a,Yes")).notes[0]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NAMED + "1,2\n", "line 8: 2 cells, where other rows have 3"),
        (ROWS * 3000 + "1,2,3,4\n", "line 18001: 4 cells"),
        ("1\n" + ROWS, "line 1: 1 cell"),
        (NAMED + "1,,2\n", "line 8: column 2 is empty"),
        (NAMED + "1, ,2\n", "line 8: column 2 is empty"),
        (",1,2\n" + ROWS, "line 1: column 1 is empty"),
        ("NaN,1,2\n" + ROWS, "line 1: column 1 has 'NaN'"),
        (NAMED + "Total,7.5,1245\n", "line 8: this row sums up"),
        (NAMED * 2 + ROWS * 3, "line 8: the header is repeated"),
        ("Who,What,What\n" + NAMED + ROWS, "line 2: column 1 holds 'secret'"),
        ("time,size,secret\n" + ROWS, "line 1: the secret must be column 1"),
        (NAMED + '1,"2,3\n' + ROWS, "line 8: a quotation mark is not closed"),
        ("1;1,200\n2;3\n", "line 1: the comma in '1,200' may mark"),
        (NAMED.encode() + "é,1,2".encode("latin-1"), "line 8: this is not UTF-8"),
        ("0.5,0.5\n0.25,0.75\n", "needs --channel"),
        ("secret,time\n", "no rows follow the header"),
        ("", "no rows"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_a_fault_in_samples_is_named(saved, content, message):
    with pytest.raises(LeakageError, match=re.escape(message)):
        read_samples(saved(content))


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0.25,0.25\n0.1,0.2,0.7",
        "x,y,z\n1/2,1/4,1/4\n10%,20%,70%\n",
        ";x;y;z\na;0,5;0,25;0,25\nb;0,1;0,2;0,7\n",
        ",0,1,2\n0,0.5,0.25,0.25\n1,0.1,0.2,0.7\n",
        "0,1,2\n0.5,0.25,0.25\n0.1,0.2,0.7\n",
        "a 0.5 0.25 0.25\nb 0.1 0.2 0.7\n",
    ],
)
def test_matrices_as_people_save_them(saved, text):
    assert np.allclose(read_matrix(saved(text)).probabilities, MATRIX)


@pytest.mark.parametrize("text", ["1,0\n0,1\n", "0,1\n1,0\n", "0,1,0\n0,0,1\n", "1\n1\n"])
def test_a_row_of_zeros_and_ones_is_no_header(saved, text):
    assert read_matrix(saved(text)).probabilities.tolist() == [
        [int(cell) for cell in row.split(",")] for row in text.split()
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n0.5,0.5\n\n0.5,0.4\n", "line 4: the row sums to 0.9, not 1"),
        ("0.5,0.5\n1.5,-0.5\n", "line 2: the row holds -0.5"),
        ("0.5,0.5\n0.5,half\n", "line 2: column 2 holds 'half'"),
        ("a,1,0\na,0,1\n", "line 2: 'a' is listed twice"),
    ],
)
def test_a_fault_in_a_matrix_is_named(saved, text, message):
    with pytest.raises(LeakageError, match=re.escape(message)):
        read_matrix(saved(text))


@pytest.mark.parametrize(
    "text", ["0.9,0.1", "0.9\n0.1\n", "prior\n0.9\n0.1", "a,b\n.9,.1", "secret,p\nb,10%\na,90%"]
)
def test_priors_as_people_save_them(saved, text):
    found = dp.ChannelMatrix(MATRIX, "ab").leakage(read_prior(saved(text))[0])
    assert found.bayes_risk == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("module", "limit", "read"),
    [
        (tables, "MAX_BYTES", read_samples),
        *((sample_files, f"MAX_{noun}", read_samples) for noun in ("ROWS", "COLUMNS", "CELLS")),
        (matrix_files, "MAX_ENTRIES", read_matrix),
    ],
)
def test_a_file_past_a_limit_is_refused(saved, monkeypatch, module, limit, read):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(LeakageError, match="than 2 "):
        read(saved(ROWS))


NUMBERS = "0 1 2 0.5 0,5 .25 -1 1e308 -1e308 1e999 5e-324 nan inf 1/2 50% (1) 007 1,000"
OTHERS = ["", " ", "a", "b", "secret", "Total", '"', '"a\nb"', "# c", "9" * 400, "²", "\0"]
CELLS = st.sampled_from([*NUMBERS.split(), *OTHERS]) | st.text(max_size=3)


@st.composite
def files(draw):
    width, separator = draw(st.integers(1, 4)), draw(st.sampled_from(",;\t| "))
    cells = st.sampled_from(draw(st.lists(CELLS, min_size=1, max_size=5)))
    rows = draw(st.lists(st.lists(cells, min_size=width, max_size=width), max_size=12))
    for row in draw(st.lists(st.lists(CELLS, max_size=5), max_size=2)):
        rows.insert(draw(st.integers(0, len(rows))), row)
    return draw(st.sampled_from(["\n", "\r\n", "\r"])).join(map(separator.join, rows))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(files() | files() | st.binary(max_size=30), st.sampled_from([None, None, True, False]))
def test_any_file_gives_figures_or_a_message(saved, content, header):
    path = saved(content)
    for measure in (
        lambda: estimate(read_samples(path, header=header), 1e-6, 0),
        lambda: read_matrix(path, header).leakage(),
        lambda: dp.ChannelMatrix(MATRIX).leakage(read_prior(path)[0]),
    ):
        try:
            found = measure()
        except LeakageError as error:
            assert str(path) in str(error) or "at least 2 samples" in str(error)
        else:
            assert 0 <= found.bayes_risk <= found.guessing_error < 1
            assert 0 <= found.mutual_information <= found.entropy
            assert "Bayes risk" in repr(found)


@pytest.mark.parametrize("text", ["s,0,1\n0,.75,.25\n1,.5,.5", "Secret,0,1\na,.75,.25\nb,.5,.5"])
def test_two_numbered_observations_may_head_a_matrix(saved, text):
    assert read_matrix(saved(text)).probabilities.tolist() == [[0.75, 0.25], [0.5, 0.5]]


def test_a_mistake_in_the_first_row_does_not_make_it_a_header(saved):
    with pytest.raises(LeakageError, match="line 1: column 2 holds 'x'"):
        read_matrix(saved(".5,x\n.5,.5\n.2,.8\n"))


@pytest.mark.parametrize(
    ("read", "text", "note"),
    [
        (read_matrix, "0,1\n.75,.25\n", "line 1 is read as chances"),
        (read_samples, "1.1,5\n1.10,6\n", "'1.10', on line 2, is the same number as '1.1'"),
        (read_samples, "a,get;200\nb,put;404\n" * 2, "commas would fit as well"),
    ],
)
def test_a_reading_that_could_be_another_is_noted(saved, read, text, note):
    assert note in " ".join(read(saved(text)).notes)


def test_a_prior_numbered_from_one_goes_by_its_numbers(saved):
    matrix = read_matrix(saved(".6,.4\n0,1\n"))
    prior, _ = read_prior(saved("2,.1\n1,.9\n"))
    assert matrix.leakage(prior).bayes_risk == pytest.approx(0.1)
