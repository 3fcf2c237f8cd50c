import csv
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.core.errors import UserError
from periodlab.corpus.listing import spreadsheets as table
from periodlab.corpus.listing.paths import ids_from_paths
from periodlab.corpus.listing.rows import read_listing
from periodlab.corpus.manifest import Text

CLEAN = """file,group,author,title,year
books/jane eyre.txt,period,"Brontë, Charlotte",Jane Eyre,1847
books/Thérèse.txt,period,Émile Zola,Thérèse Raquin,1867
books/night.md,modern,Author A,The Night’s End,
"""


def separated(separator):
    return "".join(separator.join(row) + "\n" for row in csv.reader(CLEAN.splitlines()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my books")
    (folder / "books").mkdir()
    for name in ("books/jane eyre.txt", "books/Thérèse.txt", "books/night.md", "a.txt", "b.txt", "c.txt"):
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def read(folder):
    def read(content, **settings):
        (folder / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_listing(folder / "list.csv", "mine", **settings)

    return read


VARIANTS = {
    "clean": CLEAN,
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "sep line": "sep=;\r\n" + separated(";"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "headers": CLEAN.replace("file,group,author", " FILE , Group,Author\u00a0"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "title rows": 'My "corpus"; second draft, 2024\nFile\n\n' + CLEAN,
    "title above semicolons": "Novels, tales, and romances\n" + separated(";"),
    "repeated header": CLEAN + CLEAN.splitlines()[0],
    "extra columns": CLEAN.replace("year", "year,words,note,,gender,source_path").replace("1847", "1847,5,x,y,f,z"),
    "padding": CLEAN.replace(",period,", " , period , "),
    "no-break space": CLEAN.replace("Émile Z", "Émile\u00a0Z"),
    "backslashes": CLEAN.replace("books/", ".\\books\\"),
    "copied as path": CLEAN.replace("books/night.md", '"""books/night.md"""'),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "group in another case": CLEAN.replace("period,É", "Period ,É"),
    "missing value from R": CLEAN.replace("End,", "End,NA"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_manifest_as_people_save_it_gives_the_clean_result(read, folder, variant):
    assert read(VARIANTS[variant]) == [
        Text("books/jane eyre", folder / "books/jane eyre.txt", "period", "Brontë, Charlotte", "Jane Eyre", 1847),
        Text("books/Thérèse", folder / "books/Thérèse.txt", "period", "Émile Zola", "Thérèse Raquin", 1867),
        Text("books/night", folder / "books/night.md", "modern", "Author A", "The Night’s End"),
    ]


@given(st.text("ab ,;\t|\"'\n", max_size=12), st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_ALL, 0]))
def test_any_title_is_read_under_any_separator(folder, title, separator, quoting):
    with (folder / "any.csv").open("w", newline="") as stream:
        csv.writer(stream, delimiter=separator, quoting=quoting).writerows([["title", "file"], [title, "a.txt"]])
    assert read_listing(folder / "any.csv") == [Text("a", folder / "a.txt", title=" ".join(title.split()))]


@given(st.binary(max_size=20) | st.text('file,;"\n\r\0a.txt', max_size=20).map(str.encode))
def test_no_content_gives_a_traceback(read, content):
    try:
        assert all(text.file.is_file() for text in read(b"file,year\n" + content))
    except UserError as error:
        assert all("list.csv" in line for line in str(error).split("\n")[-20:] if "need mending" not in line)


@pytest.mark.parametrize(
    "cell",
    [
        "1847.0",
        "1847,00",
        "1847.5",
        "1,847",
        "1847-10",
        "1847-10-16 00:00:00",
        "16/10/1847",
        "16 Oct 1847",
        "c. 1847",
        "[1847?]",
    ],
)
def test_years(read, cell):
    assert read(f"file;year\na.txt;{cell}")[0].year == 1847


@pytest.mark.parametrize("cell", ["1871-72", "1871-1872", "1840s", "16/10/47", "45000", "47", "soon"])
def test_a_cell_that_is_not_one_year_is_refused(read, cell):
    with pytest.raises(UserError, match=rf"list.csv, row 2: '{cell}' is not one year"):
        read(f"file;year\na.txt;{cell}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("file,group\n", "lists no texts"),
        ("a.txt,period\n", "row 1: the header has no `file` column"),
        ("Books\nfile,auther\na.txt,A", "row 2: unknown column 'auther'; did you mean `author`"),
        ("file,yaer\na.txt,1847", "did you mean `year`"),
        ("file,Group id\na.txt,A", "did you mean `group`"),
        ("story\nIt rained.", "give it as a `table`"),
        ("file,group,Group\na.txt,x,y", "two columns are named `group`"),
        ("file,author,group\n\na.txt,Eliot, George,period", "row 3: it has more cells than the header"),
        ('file,title\na.txt,"Open\nb.txt,Shut', "row 2: a quotation mark is unmatched"),
        ("file,group\na.txt,x\n,y", "row 3: its `file` is empty"),
        ("file\nbooks/jane_eyre.txt", r"row 2: 'books/jane_eyre.txt' does not exist \(did you mean 'jane eyre.txt'"),
        ("file\nbooks", "row 2: 'books' is a folder"),
        ("file\nhttps://example.org/a.txt", "give the table as a `catalogue`"),
        ("file\n" + "a" * 300, "row 2: .*(cannot be opened|does not exist)"),
        ("file\na.txt\nb.txt\n./a.txt", "row 4: 'a.txt' is also in row 2"),
        ("id,file\nx,a.txt\nx,b.txt", "row 3: 'x' is also in row 2"),
        ("file,group\na.txt,#REF!", "row 2: its `group` is a formula without a value"),
        (b"PK\3\4" + bytes(range(256)), "is not text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 10)
    with pytest.raises(UserError, match="is over"):
        read(CLEAN)


def test_novels_made_elsewhere_keep_their_design(read):
    texts = read(
        "file,model,workflow,condition,pair\na.txt,m1,,Zero Style,1.0\nb.txt,M1,,zero  style,1\nc.txt,m1,agent,period,2"
    )
    assert [(text.group, text.workflow, text.condition, text.pair) for text in texts] == [
        ("mine", "m1", "Zero Style", "1"),
        ("mine", "m1", "Zero Style", "1"),
        ("mine", "agent", "period", "2"),
    ]


def test_groups_keeps_only_those_named_and_needs_no_other_files(read):
    content = "file,group\na.txt,C19\nabsent.txt,verse"
    assert [(text.id, text.group) for text in read(content, groups=["c19"])] == [("a", "c19")]
    with pytest.raises(UserError, match=r"no group 'vers' \(did you mean 'verse'"):
        read(content, groups=["vers"])


def test_the_corpus_name_does_not_respell_a_group(read):
    assert [text.group for text in read("file,group\na.txt,Mine\nb.txt,")] == ["Mine", "Mine"]


def test_excluded_takes_a_reason_or_yes_and_no(read):
    texts = read("file,excluded\na.txt,FALSE\nb.txt,yes\nabsent.txt,lost in the post")
    assert [text.excluded for text in texts] == ["", "marked in list.csv", "lost in the post"]


def test_a_file_is_found_whatever_the_case_and_accents_on_disk(tmp_path):
    file = tmp_path / unicodedata.normalize("NFD", "Romans/Thérèse.TXT")
    file.parent.mkdir()
    file.touch()
    (tmp_path / "list.csv").write_text("file\nromans/Thérèse.txt", encoding="utf-8")
    assert read_listing(tmp_path / "list.csv")[0].file.samefile(file)


def test_parent_folders_are_those_of_a_linked_folders_target(tmp_path):
    (tmp_path / "library/lists").mkdir(parents=True)
    (tmp_path / "library/a.txt").touch()
    (tmp_path / "library/lists/list.csv").write_text("file\n../a.txt")
    (tmp_path / "link").symlink_to(tmp_path / "library/lists")
    assert read_listing(tmp_path / "link/list.csv") == [Text("a", tmp_path / "library/a.txt")]


def test_ids_keep_as_little_as_tells_files_apart():
    paths = ["x/a.txt", "b.md", "b.epub", "c.txt", "c.jpg", "/home/me/d.txt", "/home/me/1/e.txt", "/home/me/2/e.txt"]
    ids = ids_from_paths([Path(path).parts for path in paths])
    assert ids == ["x/a", "b.md", "b.epub", "c", "c.jpg", "d", "1/e", "2/e"]


@pytest.mark.parametrize(
    "header", ["File name,Author name,Date", "path,creator,Publication year", "file,Writer,pub_date"]
)
def test_usual_column_names_are_understood(read, folder, header):
    assert read(f"{header}\na.txt,Author A,1851") == [Text("a", folder / "a.txt", "mine", "Author A", year=1851)]


def test_our_own_column_name_wins(read):
    assert read("file,date,year,first-edition\na.txt,last spring,1851,1850")[0].year == 1851


def test_any_column_can_be_the_group(read):
    content = "file,group,time-slot,genre\na.txt,x,T1,gothic\nb.txt,x,T2,gothic"
    assert [text.group for text in read(content, group_by="Time slot")] == ["T1", "T2"]
    assert [(text.group, text.genre) for text in read(content, group_by="genre")] == [("gothic", "gothic")] * 2
    with pytest.raises(UserError, match=r"no column 'timeslt' \(did you mean 'time-slot'"):
        read(content, group_by="timeslt")


def test_one_error_lists_every_fault(read):
    with pytest.raises(UserError) as raised:
        read("file,auther,year\na.txt,A,1840s\nlost.txt,B,1850\n,C,1860\nb.txt,Eliot, George,1871\na.txt,E,soon")
    count, *faults = str(raised.value).split("\n")
    assert count == "7 things need mending:"
    assert [fault.split(", row ")[1][0] for fault in faults] == list("1234566")


def test_a_name_without_a_suffix_is_sought_in_subfolders(tmp_path):
    (tmp_path / "list.csv").write_text("filename\nENG1_Tarn")
    for level in ("level1", "level2"):
        (tmp_path / level).mkdir()
    (tmp_path / "level1/ENG1_Tarn.xml").touch()
    assert read_listing(tmp_path / "list.csv")[0].file == tmp_path / "level1/ENG1_Tarn.xml"
    (tmp_path / "level2/ENG1_Tarn.xml").touch()
    with pytest.raises(UserError, match=r"may be level1/ENG1_Tarn\.xml or level2/"):
        read_listing(tmp_path / "list.csv")


@pytest.mark.parametrize(("large", "small"), [("1850s", "1860s"), ("group A", "group B"), ("female", "male")])
def test_groups_that_are_meant_to_differ_are_no_slip(read, large, small):
    assert read(f"file,group\na.txt,{large}\nb.txt,{large}\nc.txt,{small}")[2].group == small


def test_both_spellings_stand_if_both_are_asked_for(read):
    assert len(read("file,group\na.txt,novels\nb.txt,novels\nc.txt,novel", groups=["novel", "novels"])) == 3


def test_a_row_that_may_have_been_meant_to_stay_is_listed_as_left_out(read):
    texts = read("file,group\na.txt,victorian\nb.txt,vicktorien\nc.txt,\nbooks/night.md,modern", groups=["victorian"])
    assert {text.id: text.excluded for text in texts} == {
        "a": "",
        "b": "its group 'vicktorien', in row 3, is not in `groups`",
        "c": "it has no group in row 4 of list.csv",
    }
