"""The cells of an xlsx workbook as text, with the standard library alone, since Snakemake itself reads manifests."""

import posixpath
import re
import zipfile
import zlib
from datetime import datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from periodlab.core.errors import UserError

MAX_UNPACKED_BYTES = 200_000_000
# Stands for a formula that no spreadsheet program has worked out yet.
UNCALCULATED = "#CALC!"

# The built-in number formats that show a date (ECMA-376, part 1, 18.8.30).
_DATE_FORMATS = {*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)}
_FORMAT_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')
_ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")

# Row number -> column index -> text. Empty cells and rows are absent.
Sheet = dict[int, dict[int, str]]


def read_sheets(path: Path) -> dict[str, Sheet]:
    """Each visible sheet, by name. A date becomes `1901-05-17`, and a formula its saved value."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist() if _is_xml(part.filename)) > MAX_UNPACKED_BYTES:
                raise UserError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB; keep only the list of texts")
            return _Workbook(archive).sheets()
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError, ValueError, OverflowError) as error:
        raise UserError(f"{path} is not a readable xlsx workbook; save it again as xlsx or CSV") from error


def _is_xml(name: str) -> bool:
    return name.endswith((".xml", ".rels"))


class _Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.book = self._part("xl/workbook.xml")
        links = self._part("xl/_rels/workbook.xml.rels")
        self.targets = {link.attrib["Id"]: posixpath.join("/xl", link.attrib["Target"])[1:] for link in links}
        parts = {posixpath.basename(link.attrib["Type"]): self.targets[link.attrib["Id"]] for link in links}
        shared = self._part(parts["sharedStrings"]) if "sharedStrings" in parts else Element("sst")
        self.strings = [_string(item) for item in shared.iterfind("{*}si")]
        self.date_styles = _date_styles(self._part(parts["styles"])) if "styles" in parts else set()
        mac = any(item.get("date1904") in ("1", "true") for item in self.book.iterfind("{*}workbookPr"))
        self.epoch = datetime(1904, 1, 1) if mac else datetime(1899, 12, 30)

    def sheets(self) -> dict[str, Sheet]:
        return {
            sheet.attrib["name"]: self._sheet(self._part(self.targets[link]))
            for sheet in self.book.iterfind("{*}sheets/{*}sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id") and sheet.get("state", "visible") == "visible"
        }

    def _part(self, name: str) -> Element:
        if not _is_xml(name):
            raise KeyError(name)
        return ElementTree.fromstring(self.archive.read(name))

    def _sheet(self, root: Element) -> Sheet:
        sheet: Sheet = {}
        number = 0
        for row in root.iterfind("{*}sheetData/{*}row"):
            number, column = int(row.get("r", number + 1)), -1
            for cell in row:
                column = _column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
                if len(cell) and (text := self._text(cell)):
                    sheet.setdefault(number, {})[column] = text
        for merged in root.iterfind("{*}mergeCells/{*}mergeCell"):
            _fill_down(sheet, merged.attrib["ref"])
        return sheet

    def _text(self, cell: Element) -> str:
        children = {child.tag.rpartition("}")[2]: child for child in cell}
        if "is" in children:
            return _string(children["is"])
        value, kind = children["v"].text if "v" in children else None, cell.get("t", "n")
        if not value:
            return UNCALCULATED if "f" in children and kind != "str" else ""
        if kind == "s":
            return self.strings[int(value)]
        if kind == "b":
            return "TRUE" if value == "1" else "FALSE"
        if kind != "n":
            return value
        if int(cell.get("s", 0)) in self.date_styles:
            # Excel counts a 29 February 1900 that never was.
            days = float(value) + (self.epoch.year == 1899 and 0 < float(value) < 60)
            return (self.epoch + timedelta(days)).date().isoformat()
        return f"{float(value):.15g}"


def _string(item: Element) -> str:
    """Plain text or formatted runs, without the phonetic guides that may follow them."""
    text = "".join(part.text or "" for part in [*item.iterfind("{*}t"), *item.iterfind("{*}r/{*}t")])
    return _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text)


def _date_styles(styles: Element) -> set[int]:
    dates = _DATE_FORMATS | {
        int(custom.attrib["numFmtId"])
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.search("[yd]", _FORMAT_LITERALS.sub("", custom.attrib["formatCode"]), re.IGNORECASE)
    }
    formats = [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {index for index, number in enumerate(formats) if number in dates}


def _fill_down(sheet: Sheet, merged: str) -> None:
    """A merged cell is saved in its first row only, and shown in all of them."""
    rows = [int(number) for number in re.findall(r"\d+", merged)]
    top, bottom = rows[0], rows[-1]
    column = _column(merged.partition(":")[0])
    if text := sheet.get(top, {}).get(column):
        for number in range(top + 1, min(bottom, next(reversed(sheet))) + 1):
            if number in sheet:
                sheet[number][column] = text


def _column(reference: str) -> int:
    index = 0
    for letter in reference.rstrip("0123456789"):
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1
