"""Two questions: which field names the raters, and what is each other field? All that fits is kept."""

from collections.abc import Sequence

from raterfuse.formats import vocabulary
from raterfuse.formats.containers.cells import key
from raterfuse.formats.layout.evidence import Evidence
from raterfuse.formats.layout.fields import Field, distinct, telling
from raterfuse.formats.traces import Trace

Roles = dict[Field, str]  # "" for a field that adds nothing to a name

_MOST = 12  # readings
_UNEVEN = 0.25  # traces that end this far apart are seldom of one clip
_OF_ROWS = ("row", "column1")  # where time runs across, rows are raters as a wide table's columns are
_DIMENSIONS = ("dimension", "dimension?", "scale")


class Readings:
    def __init__(self, traces: Sequence[Trace], fields: list[Field]) -> None:
        self.fields, self.free = fields, telling(fields, traces)
        self.stated: Roles = {field: field.role for field in fields if field.role}
        self.has_clip = "clip" in self.stated.values()
        self.evidence = Evidence(traces, [*self.stated, *self.free])
        for field in self.free:
            if field.hint == "rating":  # one column is called "value" or so; the others may be raters or not
                unlike = self.evidence.agrees(field) or self.evidence.uneven(field) > 0.05
                field.hint = "" if unlike else "dimension?"

    def all(self) -> list[Roles]:
        """The readings that fit, the likeliest first."""
        raters, found = list(self._raters()), []
        if len(raters) > 1:
            raters.sort(
                key=lambda rater: -self.evidence.r(rater) if rater and self.evidence.agrees(rater) else 0
            )
        for rater in raters:
            readings = [self.stated | ({rater: "rater"} if rater else {})]
            for field in sorted(set(self.free) - {rater}, key=lambda f: (-len(f.names), self.free.index(f))):
                more = (roles | {field: r} for roles in readings for r in self._roles(field, rater, roles))
                readings = list(more)[:_MOST]
            found += readings
        if len(found) == 1 and (other := self._with_another_clip(found[0])):
            return [other, *found]
        return found[:_MOST]

    def _raters(self) -> Sequence[Field | None]:
        """The fields that may name the raters. None stands for a lone rater."""
        if stated := [field for field, role in self.stated.items() if role == "rater"]:
            return [max(stated, key=lambda field: len(field.names))]
        evidence = self.evidence
        possible = [field for field in self.free if field.hint in ("", "rater", "person")]
        named = [field for field in possible if field.hint == "rater"]
        if header := [field for field in possible if field.side_by_side]:
            if own := [field for field in header if field in named]:
                return own[:1]
            own = evidence.likeliest_raters(header)
            rivals = [field for field in possible if field not in header and self._rivals(field, own)]
            sure = [f for f in rivals if f in named and all(evidence.agrees_better(f, g) for g in own)]
            return sure or own + rivals
        found = evidence.likeliest_raters(possible)
        if named:
            better = [f for f in found if all(evidence.agrees_better(f, g) for g in named)]
            found = evidence.likeliest_raters(named) + better
        elif len(people := [f for f in found if f.hint == "person" and f.place == "column"]) == 1:
            found = people
        if any(map(evidence.agrees, found)):
            return found
        # Nothing confirms them. So names that pointed elsewhere may be wrong, or there is one rater.
        vague = [
            f
            for f in self.free
            if f.hint == "dimension?" and f.side_by_side and not any(g.hint for g in found)
        ]
        doubted = [f for f in self.free if f not in possible and (f in vague or evidence.agrees(f))]
        apart = not (self.has_clip or named) and all(map(self._may_be_clips, found))
        return [*found, *doubted, *([None] if apart or not found else [])]

    def _may_be_clips(self, field: Field) -> bool:
        """Whether traces end far apart, or follow nothing in common with some further reason for doubt."""
        uneven, unrelated = self.evidence.uneven(field), self.evidence.r(field) < 0.1
        titled = field.place == "column" and vocabulary.noun(field.column) not in _OF_ROWS
        alone = all(other is field or other.side_by_side for other in self.free)
        unnamed = titled and alone and not field.hint
        return uneven > _UNEVEN or (unrelated and (uneven > 0.03 or unnamed))

    def _rivals(self, field: Field, header: list[Field]) -> bool:
        """A wide table's columns are its raters, unless `field` looks much more like them."""
        evidence = self.evidence
        if field.hint == "rater":
            return not any(evidence.agrees_better(own, field) for own in header)
        if evidence.agrees(field) and all(evidence.r(field) > evidence.r(own) + 0.2 for own in header):
            return True
        return all(evidence.ends_better(field, own) and not evidence.agrees(own) for own in header)

    def _roles(self, field: Field, rater: Field | None, roles: Roles) -> list[str]:
        """What `field` may be, given the rater and the `roles` of the fields with more names."""
        evidence = self.evidence
        owner = next(
            (f for f, role in roles.items() if role in ("clip", "dimension") and f.determines(field)), None
        )
        if owner and not (field.is_affect and roles[owner] == "clip" and not owner.adjoins(field)):
            return [""]
        uneven = self._is_uneven(field, rater)
        clips = [  # the other fields that may name the clip
            other
            for other in self.free
            if other not in (field, rater) and roles.get(other, "clip") == "clip"
            if other in roles or other.hint not in _DIMENSIONS or self._is_uneven(other, rater)
        ]
        has_clip = self.has_clip or bool(clips)
        if field.hint in _DIMENSIONS:
            if field.place == "header" or field.is_affect:
                return ["dimension", "clip"] if uneven and not self.has_clip else ["dimension"]
            if uneven:
                return ["clip"]  # such as films that were chosen to cause joy and fear
            return ["dimension"] if has_clip or field.place == "column" else ["dimension", "clip"]
        if field.hint in ("clip", "occasion", "rated") or (field.hint == "person" and not field.side_by_side):
            return ["clip"]
        if rater and (rater.determines(field) or field.place == rater.place == "header"):
            return self._beside_rater(field, rater, has_clip=has_clip)
        if uneven or rater is None:
            return ["clip"]
        if field.place == "header":
            if not self.has_clip and any(other.place == "path" for other in self.stated):
                return ["clip"]  # the pattern has said all that the path gives
            named = any(other.hint == "clip" for other in self.fields if other.place == "path")
            return ["dimension"] if has_clip or named else ["dimension", "clip"]
        again = evidence.agrees(field) and evidence.r(field) > 0.6 * evidence.r(rater)
        titled = any(
            other.hint == "clip" and len(other.names) == 1 for other in self.fields
        )  # as TaskA_ann1 is
        doubted = again or field.hint == "rater" or (titled and field.is_folder)
        if doubted and (has_clip or field.is_folder or self._has_title(field)):  # versions, passes or groups
            return ["dimension", "rater", "clip"]
        same_recording = self.has_clip or any(evidence.ends_better(field, other) for other in clips)
        return ["dimension", "clip"] if same_recording else ["clip"]

    def _has_title(self, field: Field) -> bool:
        """Whether the files' names share a word that could name their one clip, as in talk_ana_1."""
        shared = (other.names[0] for other in self.fields if other.adjoins(field) and len(other.names) == 1)
        return any(key(word) not in vocabulary.GENERIC for word in shared) and not any(
            other.side_by_side for other in self.free
        )

    def _is_uneven(self, field: Field, rater: Field | None) -> bool:
        return self.evidence.uneven(field) > 0.05 + (2 * self.evidence.uneven(rater) if rater else 0)

    def _beside_rater(self, field: Field, rater: Field, *, has_clip: bool) -> list[str]:
        """For a field that may only be the rest of the rater's name, as a group or a first name is."""
        evidence, in_header = self.evidence, field.place == "header"
        if self._is_uneven(field, rater) and not (has_clip and evidence.agrees(field)):
            return ["clip", "rater"] if in_header and not evidence.agrees(rater) else ["clip"]
        if evidence.agrees_better(rater, field):
            return ["dimension", "clip", "rater"] if has_clip or in_header else ["clip"]
        if not in_header:
            own = "rater" if field.adjoins(rater) else ""
            return [own] if has_clip or evidence.agrees(field) else ["clip", own]
        crossed = distinct([field, rater]) == len(field.names) * len(rater.names)
        numbered = vocabulary.are_counters(field.names) or vocabulary.are_counters(rater.names)
        weaker = evidence.agrees(rater) and evidence.r(field) < 0.75 * evidence.r(rater)
        return ["rater", "dimension", "clip"] if crossed and (weaker or not numbered) else ["rater"]

    def _with_another_clip(self, roles: Roles) -> Roles | None:
        """A reading with one other field as the clip, if raters then agree or end together clearly better."""
        rater = next((field for field, role in roles.items() if role == "rater"), None)
        if not rater or rater.side_by_side or self.has_clip:
            return None
        rest = {field: role for field, role in roles.items() if role in ("rater", "dimension")}
        clips, dimensions = ([f for f in roles if roles[f] == role] for role in ("clip", "dimension"))
        for field in (field for field in self.fields if field not in rest and len(field.names) > 1):
            same = distinct([field, *clips]) == distinct(clips) == len(field.names)
            if same or distinct([*rest, field]) < distinct([*rest, *clips]):
                continue
            now, then = (self.evidence.across(rater, [*dimensions, *alike]) for alike in (clips, [field]))
            better = then.agreement.r > now.agreement.r + (-0.1 if field in clips else 0.25)
            if (better and then.agreement.holds) or (
                now.uneven > 0.1 and then.agreement.z and then.uneven < now.uneven / 5
            ):
                return rest | {field: "clip"}
        return None
