def table(person, labels):
    return "id,date,mood\n" + "".join(
        f"{person},2024-01-{day},{label}\n" for day, label in enumerate(labels, 13)
    )


def test_spellings_of_a_label_are_one_across_files(study):
    found = study(
        {"a.csv": table("a", ["OK", "OK", "tired"]), "b.csv": table("b", ["ok.", "\uff2f\uff2b", "Tired!"])}
    )
    moods = found.tables[0].frame["mood"].to_list()
    assert moods == ["OK", "OK", moods[2], "OK", "OK", moods[2]]


def test_marks_and_letter_case_that_carry_meaning_stay(rows):
    labels = ["A+", "A-", "A", "AA", "Aa", "aa", "yes", "yes?"]
    assert [row[2] for row in rows(table("a", labels))] == labels


def test_spellings_of_an_attribute_are_one(study):
    people = "id,sex\na,female\nb,female\nc,Female.\n"
    found = study({name + ".csv": table(name, ["ok"]) for name in "abc"} | {"people.csv": people})
    assert found.attributes["sex"].to_list() == ["female"] * 3
