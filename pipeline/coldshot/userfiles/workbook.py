"""Excel's workbooks, as the CSV text of each sheet."""

import csv
import io
import warnings
import zipfile
from pathlib import Path

from coldshot.errors import ColdshotError
from coldshot.files import MAX_TEXT_BYTES
from coldshot.userfiles.names import label_text

WORKBOOKS = (".xlsx", ".xlsm")


def read_sheets(path: Path) -> dict[str, str]:
    import openpyxl  # slow to import

    sheets = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles and such, which it drops
            parts = [part for part in zipfile.ZipFile(file).infolist() if part.filename.endswith(".xml")]
            if sum(part.file_size for part in parts) > MAX_TEXT_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_TEXT_BYTES >> 20} MB")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size, which would cut the rows short
                csv.writer(text := io.StringIO()).writerows(map(label_text, row) for row in sheet.values)
                sheets[sheet.title] = text.getvalue()
    except Exception as error:  # a damaged workbook raises many kinds
        raise ColdshotError(f"{path} cannot be read as a workbook ({error}). Save it as CSV.") from None
    return sheets
