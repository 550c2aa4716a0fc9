import numpy as np
import pytest

from contourmap.core.errors import InputError
from contourmap.core.glyphs.skeletons import (
    EndpointKind,
    Knot,
    Serif,
    SkeletonKind,
    SkeletonStroke,
    parse_skeletons,
    sample_skeleton,
)


def parse_path(path):
    return parse_skeletons(f"x | printed | test | {path}", "test.txt")[0]


def test_parse_skeletons_reads_all_fields():
    text = (
        "# a comment\r\n\r\n 7 | Written | crossed, low | 0,0^ - 60,0! 2.5,99 ; thin -4,5 6,7\r\n"
    )
    (seven,) = parse_skeletons(text, "test.txt")
    assert (seven.label, seven.kind, seven.name) == ("7", SkeletonKind.WRITTEN, "crossed, low")
    assert seven.strokes == (
        SkeletonStroke(
            (Knot(0, serif=Serif.BEAK), Knot(60, is_straight=True, is_corner=True), Knot(2.5 + 99j))
        ),
        SkeletonStroke((Knot(-4 + 5j), Knot(6 + 7j)), is_thin=True),
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 | written | 0,0 0,9", "four fields"),
        ("1 | written | | 0,0 0,9", "four fields"),
        ("1 | typed | other | 0,0 0,9", "kind 'typed' must be"),
        ("1 | written | bar | 0,0 0,9", "duplicate name 'bar'"),
        ("1 | written | other | 0,0 0.9", "'0.9' is not a point"),
        ("1 | written | other | 0,0 0,99999", "not a point"),
        ("1 | written | other | - 0,0 0,9", "'-' is not a point"),
        ("1 | written | other | 0,0 0,0", "duplicate point 0,0"),
        ("1 | written | other | 0,0 0,9 -", "incomplete stroke"),
        ("1 | written | other | 0,0 0,9 ;", "incomplete stroke"),
        ("1 | written | other | 0,0= 5,5= 0,9", "5,5 has a serif"),
    ],
)
def test_parse_skeletons_reports_line_and_cause(line, cause):
    text = f"1 | written | bar | 0,0 0,9\n\n{line}"
    with pytest.raises(InputError, match=f"test.txt, line 3: .*{cause}"):
        [skeleton.strokes for skeleton in parse_skeletons(text, "test.txt")]


def test_sample_skeleton_closes_four_knots_into_circle():
    points = sample_skeleton(parse_path("50,0 0,50 50,100 100,50 50,0")).points
    assert len(points) > 20
    np.testing.assert_allclose(np.abs(points - (50 + 50j)), 50, atol=0.1)


def test_sample_skeleton_continues_tangents_of_straight_segments():
    points = sample_skeleton(parse_path("0,0 - 0,70 30,100 60,70 - 60,0")).points
    bowl = points[points.imag > 70]
    np.testing.assert_allclose(np.abs(bowl - (30 + 70j)), 30, atol=0.1)
    assert set(points[points.imag <= 70].real.round(9)) == {0, 60}


def test_sample_skeleton_interpolates_knots():
    rng = np.random.default_rng(0)
    for _ in range(200):
        cells = rng.choice(121, rng.integers(2, 8), replace=False)
        x, y = 10 * (cells % 11), 10 * (cells // 11)
        tokens = [f"{a},{b}{rng.choice(['', '', '!'])}" for a, b in zip(x, y, strict=True)]
        path = tokens[0] + "".join(rng.choice([" ", " - "]) + word for word in tokens[1:])
        points = sample_skeleton(parse_path(path)).points
        assert np.abs(points[:, None] - (x + 1j * y)).min(axis=0).max() < 1e-9
        assert np.abs(points - (50 + 50j)).max() < 250


def test_sample_skeleton_classifies_endpoints():
    line = sample_skeleton(parse_path("60,0 - 0,0 - 0,100 ; 0,50 - 50,50"))
    assert {line.points[endpoint.point_index]: endpoint.kind for endpoint in line.endpoints} == {
        60: EndpointKind.FREE,
        0: EndpointKind.CORNER,
        100j: EndpointKind.FREE,
        50j: EndpointKind.JOINED,
        50 + 50j: EndpointKind.FREE,
    }
