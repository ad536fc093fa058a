"""A folder or file that holds some of the people, such as an arm's or a site's, says something about them."""

from collections import defaultdict
from pathlib import Path

from wearaudit.formats.fates import Fates
from wearaudit.formats.persons import layout_words
from wearaudit.formats.storage import files
from wearaudit.formats.tables.attributes import Traits

NAME = "file_group"


def groups_of_people(fates: Fates, root: Path) -> list[tuple[str, Traits]]:
    """Each person's first name below `root`, if each has just one and each is shared by two on average."""
    tables = [
        (source.path, span.people)
        for stack in fates.stacks.values()
        for number, span in stack.spans.items()
        if (source := stack.sources[number]).path and source.place is None and span.step
    ]
    groups = defaultdict(set)
    for path, people in tables if len(tables) > 1 else ():
        first, *below = layout_words.names_below(files.absolute(path), root)
        name = first if below else files.stem(first)
        if len(people) == 1:
            name = name.replace(people[0], "", 1)
        (name,) = layout_words.undated((name,))
        for person in people:
            groups[person].add(name)
    distinct = set().union(*groups.values())
    if not 2 <= len(distinct) <= len(groups) / 2 or any(len(names) > 1 for names in groups.values()):
        return []
    return [(person, {NAME: names.pop()}) for person, names in groups.items()]
