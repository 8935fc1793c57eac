"""How follow-up ended, and the words for it."""

from enum import StrEnum

from models.tables.words import spelt


class Ending(StrEnum):
    EVENT = "event"
    DEATH = "death"
    TRANSPLANT = "transplant"
    LOST = "lost"
    COMPLETE = "complete"


ENDINGS = spelt(
    {
        Ending.EVENT: "event outcome",
        Ending.DEATH: "death died dead deceased",
        Ending.TRANSPLANT: "transplant transplanted transplantation liver_transplant ltx olt",
        Ending.LOST: "lost lost_to_follow_up lost_to_followup ltfu censored withdrew withdrawn",
        Ending.COMPLETE: "complete completed alive end_of_study end_of_follow_up event_free",
    }
)
