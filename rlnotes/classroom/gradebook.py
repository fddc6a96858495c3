"""A row for each student, under the headings that their platform's grade import looks for."""

from collections.abc import Sequence

import pandas as pd

from rlnotes.classroom.downloads import Student


def gradebook(students: Sequence[Student], totals: pd.DataFrame) -> pd.DataFrame:
    """`totals` is indexed by the students' names, and has a column "total"."""
    names, ids = [student.name for student in students], [student.id for student in students]
    marks = totals.reindex(names).reset_index(drop=True)
    match students[0].platform if students else "":
        case "moodle":
            participants = [number and f"Participant {number}" for number in ids]
            front = pd.DataFrame({"Identifier": participants, "Full name": names})
            front["Grade"], front["Last modified (grade)"] = marks["total"], ""
        case "canvas":
            front = pd.DataFrame({"Student": names, "ID": ids, "Section": ""})
        case "blackboard":
            front = pd.DataFrame({"Username": ids, "Name": names})
        case "gradescope":
            front = pd.DataFrame({"Name": names, "SID": ids, "Email": [s.email for s in students]})
        case _:
            front = pd.DataFrame({"student": names, "id": ids})
    front["late"] = ["yes" if student.late else "" for student in students]
    return pd.concat([front, marks], axis=1)
