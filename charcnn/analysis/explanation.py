"""Why a model said what it said about one text."""

from dataclasses import dataclass

from charcnn.text.encoders import FIRST, Located

METHODS = {
    "integrated-gradients": "Integrated gradients",
    "input-x-gradient": "Input × gradient",
    "occlusion": "Occlusion",
}


@dataclass(frozen=True)
class Explanation:
    text: str
    label: str | None  # the class explained; None if the model can see none of the text
    against: str | None  # the class that it is set against; None means all the others
    method: str
    scores: list[float]  # for each code point, in log-odds; positive speaks for `label`
    error: float | None  # integrated gradients' relative completeness error
    steps: int | None  # how many gradients integrated gradients took
    visibility: list[str]  # for each code point: "seen", "blank", "unknown" or "cut"
    prediction: str | None
    probabilities: dict[str, float]
    note: str | None  # says why there is no prediction, if there is none

    def _repr_html_(self) -> str:
        """A notebook shows an explanation as coloured text."""
        from charcnn.figures.saliency import document

        return document(self)


def visibility(text: str, located: Located) -> list[str]:
    """For each typed code point, whether it reached the network and, if not, why."""
    seen = located.spread(located.ids >= FIRST) > 0
    states = ["cut"] * len(text)
    for i in range(*located.kept):
        states[i] = "seen" if seen[i] else "blank" if text[i].isspace() else "unknown"
    return states
