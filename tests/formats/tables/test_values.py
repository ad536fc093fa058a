import pytest

from wearaudit.data.errors import InputError


def table(cells, name="x1", separator=","):
    lines = [("id", "day", name), *(("a", str(i), f'"{cell}"') for i, cell in enumerate(cells))]
    return "".join(separator.join(line) + "\n" for line in lines)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0", "", "NA", "n/a", "NaN", "-", "#DIV/0!", "-inf", "1e3"], [0, *[None] * 7, 1000]),
        (["TRUE", "false", "NA"], [1, 0, None]),
        (["None", "mild ", "NA"], ["None", "mild", None]),
        (["1,234.5", "1,234", "\u22122"], [1234.5, 1234, -2]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["93%", "91.5 %"], [93, 91.5]),
        (["7:30", "23:15:00"], [7.5, 23.25]),
        (
            ["<19", "21", "21", "21", "22", "22", ">=30", "22"],
            ["<19", "21", "21", "21", "22", "22", ">=30", "22"],
        ),
        (["1", "2", "3", ">100"], [1, 2, 3, 100]),
    ],
)
def test_cells(rows, cells, expected):
    assert [row[2] for row in rows(table(cells))] == expected


def test_stray_text_does_not_turn_numbers_into_categories(study):
    with pytest.raises(InputError, match=r"table\.csv, line 4: 'about 3' in column 'x1'"):
        study(table([1, 2, "about 3", 4]))
    with pytest.raises(InputError, match="line 8: 'oops'"):
        study(table([1] * 6 + ["oops"], name="steps"))


def test_a_mark_before_three_digits_is_settled_or_refused(rows):
    assert [row[2] for row in rows(table(["1.234", "987"], "steps", ";"))] == [1234, 987]
    with pytest.raises(InputError, match=r"'1,234'.*thousands separator"):
        rows(table(["1,234", "987"], separator=";"))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Schritte", ["9.557", "12.003"]),
        ("Anzahl Schritte", ["9.557", "12.003"]),
        ("Zähler", ["9.557", "857", "990", "412"]),
    ],
)
def test_thousands_under_a_german_header(rows, name, cells):
    text = f"Teilnehmer;Datum;{name}\n" + "".join(f"a;2{i}.01.2024;{cell}\n" for i, cell in enumerate(cells))
    assert [row[2] for row in rows(text)] == [int(cell.replace(".", "")) for cell in cells]


def test_negative_numbers_as_accountants_write_them(rows):
    assert [row[2] for row in rows("id,day,change\na,1,(3)\na,2,4-\na,3,5\n")] == [-3, -4, 5]
