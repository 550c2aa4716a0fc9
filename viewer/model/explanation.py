"""Why the predicted label beat its rival: the deciding region, and one sentence."""

from dataclasses import dataclass

import numpy as np

from contourmap.core.arrays import FloatArray, IntArray
from contourmap.core.contour.distance import PackedCodes
from contourmap.core.contour.sensors import SensorArray
from contourmap.core.glyphs.letter_case import find_case_alternative
from contourmap.core.recognition.pipeline import GlyphAnalysis
from contourmap.core.settings import Recognition
from contourmap.viewer.model.label_text import quote_label

REGIONS_PER_SIDE = 3
REGION_NAMES = (
    *("top left", "top", "top right"),
    *("left", "centre", "right"),
    *("bottom left", "bottom", "bottom right"),
)

SECOND_REGION_RATIO = 0.7
"""A second region is reported if its effect is at least this fraction of the largest."""

MAX_LABEL_LENGTH = 14
"""In characters, so that a sentence with three labels fits under the table."""


@dataclass(frozen=True)
class Explanation:
    sentence: str
    rival_label: str | None = None
    region_indices: tuple[int, ...] = ()
    """The deciding regions, as indices into `REGION_NAMES`, by decreasing effect."""
    has_disagreement: bool = False
    """Whether the nearest code and the strongest module have different labels."""


def explain_prediction(analysis: GlyphAnalysis, selected_label: str | None) -> Explanation:
    """Compare the predicted label with `selected_label`, or else with its closest rival."""
    labels, winner = analysis.recognizer.labels, int(analysis.ranking[0])
    if len(labels) == 1:
        return Explanation(f"{quote_label(labels[winner])} is the only label in this library.")
    distances, responses = analysis.distances, analysis.responses
    nearest, strongest = int(distances.argmin()), int(responses.argmax())
    # A tie with the winner is not a disagreement.
    nearest = winner if distances[winner] == distances[nearest] else nearest
    strongest = winner if responses[winner] == responses[strongest] else strongest
    selected = labels.index(selected_label) if selected_label in labels else winner
    candidates = selected, nearest, strongest, int(analysis.ranking[1])
    rival = next(index for index in candidates if index != winner)
    effects = compute_region_effects(analysis, winner, rival)
    regions = tuple(
        index
        for index in np.argsort(-effects, kind="stable")[:2].tolist()
        if effects[index] > 0 and effects[index] >= SECOND_REGION_RATIO * effects.max()
    )
    sentence = _describe_margin(analysis, winner, rival, regions)
    framing = analysis.recognizer.settings.encoding.framing
    if alternative := find_case_alternative(labels[winner], labels, framing):
        note = f"“{labels[winner]}” or “{alternative}”: case can't be told from this shape."
        sentence = note if alternative == labels[rival] else f"{note} {sentence}"
    return Explanation(sentence, labels[rival], regions, nearest != strongest)


def compute_region_effects(analysis: GlyphAnalysis, winner: int, rival: int) -> FloatArray:
    """Return the occlusion sensitivity (9,) of the score margin of class `winner` over `rival`.

    Each value is the margin that is lost when the region's codewords are replaced with those of
    the rival's nearest stored code.
    """
    recognizer, glyph = analysis.recognizer, analysis.glyph
    rival_code = recognizer.codebook.codes[analysis.nearest_indices[[rival]]].unpack_codes()[0]
    # The last row matches no region, so it is the unmodified code.
    is_replaced = np.arange(len(REGION_NAMES) + 1)[:, None] == find_sample_regions(glyph.sensors)
    codes = np.where(is_replaced.repeat(glyph.codewords.shape[1], axis=1), rival_code, glyph.code)
    scores = recognizer.compute_scores(PackedCodes.from_codes(codes))
    margins = scores[:, winner].astype(float) - scores[:, rival]
    effects: FloatArray = margins[-1] - margins[:-1]
    return effects


def find_sample_regions(sensors: SensorArray) -> IntArray:
    """Return each sample's index (s,) into `REGION_NAMES`."""
    cells = REGIONS_PER_SIDE * (sensors.sample_positions + 0.5) // sensors.encoding.shape
    indices: IntArray = cells.astype(int) @ (REGIONS_PER_SIDE, 1)
    return indices


def compute_vote_fractions(analysis: GlyphAnalysis) -> FloatArray:
    """Return each label's fraction (k,) of the sparse distributed memory's votes."""
    votes = analysis.scores.clip(0)
    fractions: FloatArray = votes / float(votes.sum() or 1)
    return fractions


def _describe_margin(
    analysis: GlyphAnalysis, winner: int, rival: int, regions: tuple[int, ...]
) -> str:
    pair = [winner, rival]
    name, rival_name = (
        quote_label(analysis.recognizer.labels[index], MAX_LABEL_LENGTH) for index in pair
    )
    (distance, rival_distance), (response, rival_response) = (
        analysis.distances[pair].tolist(),
        analysis.responses[pair].tolist(),
    )
    distances = f"{distance} against {rival_distance}"
    responses = f"{response:.2f} against {rival_response:.2f}"
    is_rival_nearer, is_rival_stronger = rival_distance < distance, rival_response > response
    nearer_rival = f"{rival_name} has the nearer code ({rival_distance} against {distance})"
    stronger_rival = (
        f"{rival_name} has the stronger module ({rival_response:.2f} against {response:.2f})"
    )
    match analysis.recognizer.settings.recognition:
        case Recognition.CHORUS:
            reason = f"its module responds more ({responses})"
            objection = nearer_rival * is_rival_nearer
            if not response:
                reason = "no module responds, and its output is the least negative"
        case Recognition.NEAREST:
            reason = f"its code is nearer ({distances})"
            objection = stronger_rival * is_rival_stronger
            if distance == rival_distance:
                return f"{name} and {rival_name} tie at distance {distance}, and the first wins."
        case Recognition.MEMORY:
            votes, rival_votes = compute_vote_fractions(analysis)[pair].tolist()
            reason = f"the memory votes {votes:.0%} against {rival_votes:.0%}"
            objection = nearer_rival * is_rival_nearer or stronger_rival * is_rival_stronger
    if regions:
        region_names = " and ".join(REGION_NAMES[index] for index in regions)
        reason += f", and the {region_names} {'count' if regions[1:] else 'counts'} most"
    if objection:
        return f"{objection}, but {name} wins: {reason}."
    return f"{name} beats {rival_name}{'' if analysis.familiar else ', as a guess'}: {reason}."
