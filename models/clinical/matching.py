"""Telling whether a source and the images mean the same patient."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from models.clinical.observation import Entry, Merge, Observation, Person


def issuer_key(name: str, own_issuers: Collection[str]) -> str:
    """The same for all names of one issuer, and empty for the site's own."""
    return "" if name.casefold() in map(str.casefold, own_issuers) else name.casefold()


@dataclass(frozen=True)
class Patient:
    """The patient of a scan, under each of their IDs. `own_issuers` are the names of the site's own issuer."""

    person: Person
    aliases: frozenset[tuple[str, str]]
    own_issuers: frozenset[str]

    @classmethod
    def of(cls, person: Person, merges: Sequence[Merge], own_issuers: Collection[str]) -> "Patient":
        ids = {(person.id, person.issuer)} if person.id else set()
        patient = cls(person, frozenset(ids), frozenset(own_issuers))
        while True:
            known = {
                (side.id, side.issuer)
                for merge in merges
                if patient.is_(merge.kept)
                or patient.is_(replace(merge.kept, id=merge.gone.id, issuer=merge.gone.issuer))
                for side in (merge.kept, merge.gone)
            }
            if known <= patient.aliases:
                return patient
            patient = replace(patient, aliases=patient.aliases | known)

    def is_(self, other: Person) -> bool:
        return self.objection(other) == ""

    def objection(self, other: Person) -> str | None:
        """Empty for a match, a reason where the ID fits but is not enough, and None for somebody else."""
        issuers = {issuer_key(name, self.own_issuers) for number, name in self.aliases if number == other.id}
        theirs, ours = issuer_key(other.issuer, self.own_issuers), self.person
        # Where the site has not said whose an ID without issuer is, only the birth date can tell.
        unsure = theirs not in issuers
        if unsure and (self.own_issuers or not issuers or (theirs and "" not in issuers)):
            return None
        if ours.born and other.born and ours.born != other.born:
            return "its birth date differs from the images'"
        if ours.sex and other.sex and ours.sex != other.sex:
            return "its sex differs from the images'"
        if unsure and not (ours.born and other.born):
            return "it is not clear that the same issuer gave the ID (clinical.own_issuers)"
        return ""

    def share_of(self, entries: Sequence[Entry]) -> tuple[Person, list[Observation], list[str]]:
        """The person with what the images left out, their observations, and why others were refused."""
        verdicts = {person: self.objection(person) for person in {entry.person for entry in entries}}
        matched = [person for person, objection in verdicts.items() if objection == ""]
        refusals = sorted(set(filter(None, verdicts.values())))
        born = {person.born for person in (self.person, *matched) if person.born}
        sex = {person.sex for person in (self.person, *matched) if person.sex}
        if len(born) > 1 or len(sex) > 1:
            return self.person, [], [*refusals, "its sources disagree on birth date or sex"]
        person = replace(self.person, born=next(iter(born), None), sex=next(iter(sex), None))
        return person, [entry.observation for entry in entries if verdicts[entry.person] == ""], refusals
