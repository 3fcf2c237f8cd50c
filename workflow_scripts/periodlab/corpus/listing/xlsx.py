"""The cells of an xlsx workbook as text."""

import warnings
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any

from periodlab.core.errors import UserError

MAX_UNPACKED_BYTES = 200_000_000
# Stands for a formula that no spreadsheet program has worked out yet.
UNCALCULATED = "#CALC!"

# Row number -> column index -> text. Empty cells and rows are absent.
Sheet = dict[int, dict[int, str]]


def read_sheets(path: Path) -> dict[str, Sheet]:
    """Each visible sheet, by name. A date becomes `1901-05-17`, and a formula its saved value."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist() if not part.filename.startswith("xl/media/"))
        if size > MAX_UNPACKED_BYTES:
            raise UserError(f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB; split it, or save it as CSV")
        # openpyxl gives formulas and merged cells in one mode, and saved values in another. It warns of lost styles.
        with warnings.catch_warnings(action="ignore"), closing(load_workbook(path, True, data_only=True)) as saved:
            visible = [sheet for sheet in load_workbook(path).worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _cells(saved[sheet.title], sheet) for sheet in visible}
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"{path} is not a readable xlsx workbook; save it again as xlsx or CSV") from error


def _cells(saved: Any, written: Any) -> Sheet:
    from openpyxl.utils.escape import unescape

    sheet: Sheet = {}
    # Some programs declare the wrong size.
    saved.reset_dimensions()
    for cell in (cell for row in saved.iter_rows() for cell in row if hasattr(cell, "row")):
        if cell.value is not None:
            sheet.setdefault(cell.row, {})[cell.column - 1] = unescape(_text(cell.value))
        elif cell.data_type == "n" and written[cell.coordinate].data_type == "f":
            sheet.setdefault(cell.row, {})[cell.column - 1] = UNCALCULATED
    # A merged cell is saved in its first row only, and shown in all of them.
    for merged in written.merged_cells.ranges:
        if text := sheet.get(merged.min_row, {}).get(merged.min_col - 1):
            for number in filter(sheet.__contains__, range(merged.min_row, merged.max_row + 1)):
                sheet[number][merged.min_col - 1] = text
    return sheet


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)
