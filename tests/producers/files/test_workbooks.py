import gzip
import io
from datetime import datetime

import openpyxl
import pytest
from openpyxl.cell.read_only import EmptyCell

from producers import limits
from tests.commands import newsalign, read_lines
from tests.producers.samples import ARTICLES, COMMENTS, workbook

HEADER = ["ID", "Article ID", "Text", "Parent ID", "Created at"]


def comment_rows():
    for record in read_lines(COMMENTS.read_text()):
        time = datetime.fromisoformat(record["created_at"]).replace(tzinfo=None)
        numbers = [
            record.get(name) and int(record[name]) for name in ("id", "article_id", "parent_id")
        ]
        yield [*numbers[:2], record["text"], numbers[2], time]


def test_a_workbook_aligns_as_lines_do(tmp_path):
    columns = ["id", "title", "text"]
    articles = [[record[name] for name in columns] for record in read_lines(ARTICLES.read_text())]
    content = workbook(
        Notes=[["Exported in March"]],
        Comments=[["Readers' comments"], [], HEADER, *comment_rows(), [], [None, None]],
        Articles=[columns, *articles],
    )
    (path := tmp_path / "both.xlsx").write_bytes(content)
    expected = newsalign("align", ARTICLES, COMMENTS).stdout
    assert newsalign("align", path, path).stdout == expected
    assert newsalign("align", path, "-", input=gzip.compress(content)).stdout == expected


def test_what_a_spreadsheet_spoils_is_named():
    rows = [
        [1234567890123450000, 11, "Hi"],
        [2, 11, "#NAME?"],
        [3, 11, "Bus_x000D_\nfares"],
        [4, 11, 7],
    ]
    result = newsalign("align", ARTICLES, "-", input=workbook(Sheet=[HEADER, *rows]))
    assert "line 2: a spreadsheet has rounded id" in result.stderr
    assert "line 3: text is a formula that failed" in result.stderr
    assert [record["text"] for record in read_lines(result.stdout)] == ["Bus\nfares", "7"]


def test_a_style_in_the_last_column_adds_no_work_to_a_row(monkeypatch):
    book = openpyxl.Workbook()
    for number, row in enumerate([HEADER, *([n, 11, "Hi"] for n in range(1, 21))], 1):
        book.active.append(row)
        book.active[f"XFD{number}"].style = "Good"
    book.save(content := io.BytesIO())
    looks = []
    monkeypatch.setattr(EmptyCell, "value", property(lambda _: looks.append(1)))
    result = newsalign("check", ARTICLES, "-", input=content.getvalue())
    assert "20 of 20 records parse" in result.stdout
    assert len(looks) < 2 * 2**14, "only the header's row is read to its end"


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"May": [HEADER], "June": [HEADER]}, "2 sheets that may hold the comments: June, May"),
        ({"Sheet": [["id", "body"]]}, "no header with these columns: text"),
        ({"Sheet": [HEADER, *[[n, 1, "Hi"] for n in range(1000)]]}, "unpacks to over"),
    ],
)
def test_a_workbook_that_cannot_be_read(monkeypatch, sheets, message):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100_000)
    result = newsalign("check", ARTICLES, "-", input=workbook(**sheets))
    assert result.exit_code == 1
    assert message in result.stderr
