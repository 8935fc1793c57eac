"""Whose a scan is and when it was made, from its header or from that of its report."""

import re
from datetime import datetime, time

from pydicom import Dataset

from analysis.series.acquisition import read_date
from analysis.series.files import text
from models.clinical.observation import Person, stated_sex


def person_in(header: Dataset) -> Person:
    return Person(
        text(header, "PatientID"),
        text(header, "IssuerOfPatientID"),
        read_date(header, "PatientBirthDate"),
        stated_sex(text(header, "PatientSex")),
    )


def scan_time(header: Dataset) -> datetime | None:
    """A study that states no zone is in this host's, and one without a time of day was made at noon."""
    day, clock = read_date(header, "StudyDate"), text(header, "StudyTime").replace(":", "")
    if day is None or not 1900 < day.year < 3000:
        return None
    stated = re.match(r"([01]\d|2[0-3])([0-5]\d)?([0-5]\d)?", clock)
    hour, minute, second = map(int, stated.groups("0")) if stated else (12, 0, 0)
    offset = re.fullmatch(r"[+-](0\d|1[0-4])[0-5]\d", text(header, "TimezoneOffsetFromUTC"))
    zone = datetime.strptime(offset[0], "%z").tzinfo if offset else None
    return datetime.combine(day, time(hour, minute, second), zone).astimezone()
