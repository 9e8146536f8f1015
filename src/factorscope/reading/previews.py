"""Leave out the rows that a survey platform marks as not from respondents."""

from dataclasses import replace

from factorscope.errors import plural
from factorscope.reading.raw_table import RawTable

# Qualtrics' response types: preview 1, test 2, spam 8, and their sums with imported and offline.
_STATUS = r"(1|2|8|9|12|17)(\.0)?|.*(preview|test|spam).*"


def without_previews(table: RawTable) -> RawTable:
    """Return the table without Qualtrics' preview, test and spam rows."""
    frame = table.frame
    names = {name.lower().replace(" ", ""): name for name in frame.columns}
    if len(names.keys() & {"responseid", "startdate", "recordeddate", "distributionchannel"}) < 2:
        return table
    marks = {"status": _STATUS, "responsetype": _STATUS, "distributionchannel": "preview|test"}
    lines = set()
    for key in marks.keys() & names.keys():
        cells = frame[names[key]].dropna().astype(str)
        lines |= set(cells.index[cells.str.fullmatch(marks[key], case=False)])
    if not lines:
        return table
    if len(lines) == len(frame):
        return replace(table, notes=[*table.notes, "Every row is marked as a preview or a test."])
    note = f"Left out {plural(len(lines), 'row')} that Qualtrics marks as preview, test or spam."
    return replace(table, frame=frame.drop(index=list(lines)), notes=[*table.notes, note])
