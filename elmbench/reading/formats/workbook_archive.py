"""The zip archive of a workbook: its limits, and what openpyxl does not tell of it."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree
from xml.parsers import expat

from elmbench.errors import InputError
from elmbench.reading.limits import check_bytes, check_memory

MAX_DEPTH = 100  # of XML elements, where Excel needs about 15
MAX_ELEMENTS = 2_000_000  # in a part that is parsed whole
_PARSED_WHOLE = ("workbook", "styleSheet", "Types", "Relationships")
_MEMORY_A_BYTE = 3

#: The namespaces of Strict Open XML, and the usual ones that openpyxl knows.
_STRICT = {
    b"purl.oclc.org/ooxml/spreadsheetml/main": (
        b"schemas.openxmlformats.org/spreadsheetml/2006/main"
    ),
    b"purl.oclc.org/ooxml/officeDocument/relationships": (
        b"schemas.openxmlformats.org/officeDocument/2006/relationships"
    ),
}


class Archive:
    """A workbook that has passed the limits. Its `content` is what openpyxl is to read."""

    def __init__(self, content: bytes, file: str) -> None:
        self.content, self._zip = content, zipfile.ZipFile(io.BytesIO(content))
        if not any(name.endswith("workbook.xml") for name in self._zip.namelist()):
            cause = "a zip archive that is no .xlsx workbook"
            raise InputError(f"{file}: {cause}; save it as .xlsx or CSV, or name it .zip")
        check_bytes(file, size := sum(member.file_size for member in self._zip.infolist()))
        check_memory(file, _MEMORY_A_BYTE * size)
        for name in self._zip.namelist():
            self._check_elements(name, file)
        if any(strict in self._part("workbook.xml") for strict in _STRICT):
            self.content = self._in_usual_namespaces()
        self._book = ElementTree.fromstring(self._part("workbook.xml"))
        flags = [found.get("fullCalcOnLoad") for found in self._book.iterfind("{*}calcPr")]
        self.awaits_calculation = bool({"1", "true"} & set(flags))

    def _check_elements(self, name: str, file: str) -> None:
        """Refuse XML that is nested too deeply, or that would make too large a tree."""
        depth, count, is_whole = 0, 0, False

        def enter(tag: str, attributes: object) -> None:
            nonlocal depth, count, is_whole
            is_whole = is_whole if depth else tag.rpartition(":")[2] in _PARSED_WHOLE
            depth, count = depth + 1, count + is_whole
            if depth > MAX_DEPTH:
                raise InputError(f"{file}: {name} is nested beyond the limit of {MAX_DEPTH} levels")
            if count > MAX_ELEMENTS:
                raise InputError(f"{file}: {name} is over the limit of {MAX_ELEMENTS:,} elements")

        def leave(tag: str) -> None:
            nonlocal depth
            depth -= 1

        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = enter, leave
        with self._zip.open(name) as part, suppress(expat.ExpatError):  # as for a picture
            while block := part.read(2**20):
                parser.Parse(block)

    def _in_usual_namespaces(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name in self._zip.namelist():
                part = self._zip.read(name)
                for strict, usual in _STRICT.items():
                    part = part.replace(strict, usual)
                archive.writestr(name, part)
        return content.getvalue()

    def merged_ranges(self, sheet: str) -> Iterator[tuple[slice, slice]]:
        """Give the rows and columns of each range of merged cells."""
        from openpyxl.utils import range_boundaries

        entry = next(own for own in self._book.iterfind(".//{*}sheet") if own.get("name") == sheet)
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        links = ElementTree.fromstring(self._part("workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        pattern = rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']\s*/?>"""
        for found in re.findall(pattern, self._part(target)):
            left, top, right, bottom = range_boundaries(found.decode())
            yield slice(top - 1, bottom), slice(left - 1, right)

    def _part(self, ending: str) -> bytes:
        names = self._zip.namelist()
        return self._zip.read(next(n for n in names if f"/{n}".endswith(f"/{ending.lstrip('/')}")))
