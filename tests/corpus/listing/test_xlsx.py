import datetime
import zipfile

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from periodlab.core.errors import UserError
from periodlab.corpus.listing import xlsx
from periodlab.corpus.listing.rows import read_listing
from periodlab.corpus.manifest import Text

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def read(book):
        book.save(tmp_path / "list.xlsx")
        return read_listing(tmp_path / "list.xlsx")

    (tmp_path / "a.txt").touch()
    (tmp_path / "b.txt").touch()
    return read


def test_a_workbook_with_a_title_notes_and_merged_cells(read, tmp_path):
    book = workbook(
        ["My books"],
        [],
        [None, "File", "Group", "Author", "Year", "Pair"],
        [None, "a.txt", "period", "Brontë, Anne", 1847.0, 1, "a note in the margin"],
        [None, "b.txt", None, None, datetime.date(1961, 12, 31), 2.0],
    )
    book.active.merge_cells("C4:C5")
    book.create_sheet("Notes", 0).append(["Read these first"])
    assert read(book) == [
        Text("a", tmp_path / "a.txt", "period", "Brontë, Anne", year=1847, pair="1"),
        Text("b", tmp_path / "b.txt", "period", year=1961, pair="2"),
    ]


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_dates_are_read_in_either_epoch(tmp_path, epoch):
    dates = [datetime.date(*day) for day in [(1847, 10, 16), (1900, 1, 1), (1900, 3, 1), (1904, 1, 2), (2000, 12, 31)]]
    book = workbook(dates)
    book.epoch = epoch
    book.save(tmp_path / "dates.xlsx")
    assert list(xlsx.read_sheets(tmp_path / "dates.xlsx")["Sheet"][1].values()) == [day.isoformat() for day in dates]


def test_two_lists_are_ambiguous_until_one_is_hidden(read):
    book = workbook(["file"], ["a.txt"])
    book.copy_worksheet(book.active).title = "Old"
    with pytest.raises(UserError, match="in the sheets Sheet, Old"):
        read(book)
    book["Old"].sheet_state = "hidden"
    assert [text.id for text in read(book)] == ["a"]


def test_a_formula_that_was_never_worked_out_is_not_taken_for_an_empty_cell(read):
    with pytest.raises(UserError, match="row 2: its `group` is a formula without a value"):
        read(workbook(["file", "group"], ["a.txt", '=IF(1,"x","y")']))


def test_the_shapes_that_other_programs_write(tmp_path):
    links = {"worksheet": "/xl/worksheets/s.xml", "sharedStrings": "strings.xml", "styles": "styles.xml"}
    parts = {
        "workbook.xml": f'<workbook {MAIN} xmlns:r="{LINKS}"><sheets>'
        '<sheet name="S" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "_rels/workbook.xml.rels": '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        + "".join(f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{to}"/>' for kind, to in links.items())
        + "</Relationships>",
        "strings.xml": f"<sst {MAIN}><si><r><t>Jane </t></r><r><rPr><i/></rPr><t>Eyre</t></r>"
        '<rPh sb="0" eb="1"><t>no</t></rPh></si>'
        "<si><t>a_x000D_b</t></si></sst>",
        "styles.xml": f'<styleSheet {MAIN}><numFmts><numFmt numFmtId="164" formatCode="[Red]0&quot; AD&quot;"/>'
        "</numFmts><fonts><font/></fonts><fills><fill><patternFill/></fill></fills><borders><border/></borders>"
        '<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>',
        "worksheets/s.xml": f'<worksheet {MAIN}><sheetData><row><c t="s"><v>0</v></c><c s="1"/>'
        '<c t="inlineStr"><is><t>inline</t></is></c><c t="s"><v>1</v></c></row>'
        '<row r="1048576"><c r="B1048576" s="1"><v>36526</v></c><c s="2"><v>1847</v></c><c t="b"><v>0</v></c>'
        '<c t="str"><f>A1</f><v>saved</v></c><c t="str"><f>A2</f><v/></c>'
        '<c r="XFD1048576" t="d"><v>1847-10-16</v></c></row></sheetData></worksheet>',
    }
    with zipfile.ZipFile(tmp_path / "other.xlsx", "w") as archive:
        kinds = {"workbook": "sheet.main", "strings": "sharedStrings"}
        mime = "application/vnd.openxmlformats-officedocument.spreadsheetml"
        types = (f'<Override PartName="/xl/{name}.xml" ContentType="{mime}.{kinds[name]}+xml"/>' for name in kinds)
        archive.writestr("[Content_Types].xml", f"<Types>{''.join(types)}</Types>")
        for name, content in parts.items():
            archive.writestr(f"xl/{name}", content)
    assert xlsx.read_sheets(tmp_path / "other.xlsx") == {
        "S": {
            1: {0: "Jane Eyre", 2: "inline", 3: "a\rb"},
            1048576: {1: "2000-01-01", 2: "1847", 3: "FALSE", 4: "saved", 16383: "1847-10-16"},
        }
    }


def test_a_workbook_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(UserError, match="unpacks to over"):
        read(workbook(["file"], ["a.txt"]))


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "not a readable xlsx"), ("a.ods", "save it as xlsx or CSV")])
def test_other_files_are_refused(tmp_path, name, message):
    (tmp_path / name).write_text("file\na.txt")
    with pytest.raises(UserError, match=message):
        read_listing(tmp_path / name)
