"""Which protocol a result had, and what that means for its test figures."""

from fairsweep.files import Json

NOTES = {
    "inductive": "test nodes were absent from training, and were scored as new people are.",
    "transductive": "test nodes were in the training graph with only their labels hidden, so new "
    "people may get other results.",
}


def protocol(result: Json) -> str:
    """Results that name none are from when all were transductive."""
    return result.get("protocol", "transductive")


def protocol_note(result: Json) -> str:
    return f"Protocol: {protocol(result)}; {NOTES[protocol(result)]}"
