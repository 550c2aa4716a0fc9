"""Four-legged animals, after the stimuli of Edelman, Cutzu and Duvdevani-Bar's experiments."""

from functools import partial
from math import cos, radians, sin

from contourmap.core.shapes.family import ShapeFamily, ShapeParameter, create_shape
from contourmap.core.shapes.solid import Solid, Sphere, View

COAT, MARKING, HORN, EYE = 1.0, 0.3, 1.35, 0.0  # tones

PARAMETERS = (
    ShapeParameter("body length", 0.6, 1.4, spread=0.3),
    ShapeParameter("chest", 0.19, 0.43),
    ShapeParameter("rump", 0.17, 0.41),
    ShapeParameter("belly", 0.75, 1.2),
    ShapeParameter("hump", 0.0, 1.0),
    ShapeParameter("back slope", -10, 20, spread=0.36),
    ShapeParameter("leg length", 0.25, 1.35, spread=0.18),
    ShapeParameter("leg width", 0.035, 0.115),
    ShapeParameter("stride", 0, 24),
    ShapeParameter("neck length", 0.2, 1.3, spread=0.19),
    ShapeParameter("neck angle", 10, 80, spread=0.17),
    ShapeParameter("neck width", 0.08, 0.21),
    ShapeParameter("head size", 0.12, 0.25),
    ShapeParameter("head angle", -55, 5),
    ShapeParameter("muzzle length", 0.13, 0.43),
    ShapeParameter("muzzle width", 0.35, 0.75),
    ShapeParameter("ear length", 0.06, 0.36),
    ShapeParameter("ear droop", 10, 100),
    ShapeParameter("horns", 0.0, 1.0),
    ShapeParameter("tail length", 0.15, 1.05, spread=0.2),
    ShapeParameter("tail angle", -65, 55),
    ShapeParameter("tail width", 0.015, 0.085),
)
"""Lengths are in units of an average body, angles in degrees, and the rest are ratios."""

Chain = tuple[list[Sphere], float]


def _offset_sphere(
    sphere: Sphere, length: float, angle: float, radius: float, out: float = 0
) -> Sphere:
    """Return a sphere `length` away at `angle` degrees above forward, and `out` to the side."""
    x, y, z, _ = sphere
    return x + length * cos(radians(angle)), y + length * sin(radians(angle)), z + out, radius


def _create_inner_sphere(a: Sphere, b: Sphere) -> Sphere:
    """A ball just within the limb from `a` to `b`, half way along."""
    return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2, 0, 0.48 * (a[3] + b[3])


def _create_leg(top: Sphere, ground: float, width: float, swing: float, hind: bool) -> list[Chain]:
    """A thigh, a knee or hock, a shank and a hoof, swung forward by `swing` degrees."""
    x, y, z, radius = top
    drop = y - ground - width

    def create_joint(fraction: float, forward: float, size: float) -> Sphere:
        return x + drop * (forward + fraction * sin(radians(swing))), y - drop * fraction, z, size

    upper = create_joint(0.33, 0.05 if hind else -0.02, 0.3 * radius + 0.85 * width)
    knee = create_joint(0.62, -0.13 if hind else 0.02, 0.9 * width)
    ankle = create_joint(0.95, -0.08 if hind else 0, 0.72 * width)
    hoof = (ankle[0] + 0.35 * width, ground + 0.7 * width, z, 0.92 * width)
    return [([top, upper, knee, ankle], COAT), ([ankle, hoof], MARKING)]


def _create_head(skull: Sphere, size: dict[str, float]) -> list[Chain]:
    """The muzzle and nose, and on each side an eye, an ear and a horn."""
    radius, angle, ear = skull[3], size["head_angle"], size["ear_length"]
    muzzle = _offset_sphere(
        skull, size["muzzle_length"] + 0.2 * radius, angle, radius * size["muzzle_width"]
    )
    nose = _offset_sphere(muzzle, 0.62 * muzzle[3], angle + 20, 0.5 * muzzle[3])
    chains = [([skull, muzzle], COAT), ([nose, nose], MARKING)]
    droop = radians(size["ear_droop"])
    horn = max(0.0, size["horns"] - 0.5)  # the lower half of the range is hornless
    for side in (-1, 1):
        eye = _offset_sphere(skull, 0.58 * radius, angle + 40, 0.17 * radius, 0.7 * radius * side)
        root = _offset_sphere(skull, 0.7 * radius, 115, 0.03, 0.55 * radius * side)
        rise, out = ear * cos(droop), ear * sin(droop) * side
        middle = _offset_sphere(root, 0.5 * rise, 105, 0.03 + 0.11 * ear, 0.5 * out)
        base = _offset_sphere(
            skull, 0.7 * radius, 85, 0.05 * min(1, 5 * horn), 0.35 * radius * side
        )
        bend = _offset_sphere(base, 0.4 * horn, 95, 0.7 * base[3], 0.3 * horn * side)
        chains += [
            ([eye, eye], EYE),
            ([root, middle, _offset_sphere(root, rise, 105, 0.014, out)], 0.85 * COAT),
            ([base, bend, _offset_sphere(bend, 0.4 * horn, 65, 0.2 * base[3])], HORN),
        ]
    return chains


def _create_tail(hip: Sphere, length: float, angle: float, width: float) -> Chain:
    spheres = [_offset_sphere(hip, 0.85 * hip[3], 150, 0.02 + 0.5 * width)]
    for curl, thickness in ((-25, 0.9), (0, 1.1), (12, 1.0), (5, 0.4)):
        spheres.append(
            _offset_sphere(spheres[-1], length / 4, 180 - angle + curl, width * thickness)
        )
    return spheres, 0.8 * COAT


def _create_animal(**size: float) -> Solid:
    length, slope, chest, rump = (size[n] for n in ("body_length", "back_slope", "chest", "rump"))
    hip: Sphere = (0, 0, 0, rump)
    shoulder = _offset_sphere(hip, length, slope, chest)
    girth = (chest + rump) / 2
    waist = _offset_sphere(hip, length / 2, slope, girth * size["belly"])
    waist = _offset_sphere(
        waist, waist[3] - 0.93 * girth, -90, waist[3]
    )  # it sags; the back stays level
    hump = _offset_sphere(waist, 1.25 * girth * size["hump"] ** 3, 90, 0.55 * girth)
    neck, angle, width = size["neck_length"], size["neck_angle"], size["neck_width"]
    collar = _offset_sphere(shoulder, 0.35 * chest, angle, (chest + width) / 2 * 0.95)
    throat = _offset_sphere(collar, 0.3 * chest + 0.45 * neck, angle - 6, width)
    nape = _offset_sphere(throat, 0.5 * neck, angle + 6, min(0.85 * width, 0.9 * size["head_size"]))
    chains = [
        ([hip, waist, shoulder], COAT),
        ([_create_inner_sphere(hip, waist), hump, _create_inner_sphere(shoulder, waist)], COAT),
        ([collar, throat, nape], COAT),
        *_create_head(_offset_sphere(nape, 0.04, 0, size["head_size"]), size),
        _create_tail(hip, size["tail_length"], size["tail_angle"], size["tail_width"]),
    ]
    ground = min(-rump, shoulder[1] - chest) - size["leg_length"]
    for body, hind in ((hip, True), (shoulder, False)):
        for side in (-1, 1):
            top = _offset_sphere(
                body, 0.15 * body[3], -90, (0.56 + 0.1 * hind) * body[3], side * body[3] * 0.46
            )
            swing = size["stride"] * (-side if hind else side)
            chains += _create_leg(top, ground, size["leg_width"], swing, hind)
    return Solid.from_chains(chains)


_create_example = partial(create_shape, PARAMETERS)

# fmt: off
_EXAMPLES = {
    "horse": _create_example(
        chest=0.2, rump=0.35, hump=-1, back_slope=-0.2, leg_length=0.1, leg_width=-0.3,
        neck_length=-0.2, neck_angle=0.15, neck_width=0.6, head_size=-0.35, head_angle=-0.6,
        muzzle_length=0.6, muzzle_width=0.2, ear_length=-0.3, ear_droop=-0.8, horns=-1,
        tail_length=0.5, tail_angle=-0.8, tail_width=0.8),
    "cow": _create_example(
        body_length=0.4, chest=0.9, rump=0.9, belly=0.6, hump=-1, back_slope=-0.3, leg_length=-0.3,
        stride=-0.5, neck_length=-0.7, neck_angle=-0.6, neck_width=1, head_size=0.3,
        head_angle=-0.4, muzzle_length=0.1, muzzle_width=0.7, ear_droop=0.8, horns=0.7,
        tail_length=0.5, tail_angle=-1, tail_width=-0.6),
    "pig": _create_example(
        body_length=-0.4, chest=0.9, rump=1, belly=0.7, hump=-1, back_slope=-0.4, leg_length=-0.9,
        stride=-0.4, neck_length=-1, neck_angle=-1, neck_width=1, head_size=1, head_angle=0.3,
        muzzle_length=-0.2, muzzle_width=-0.2, ear_droop=-0.4, horns=-1, tail_length=-0.8,
        tail_angle=0.6, tail_width=-0.8),
    "dog": _create_example(
        body_length=-0.3, chest=-0.1, rump=-0.5, belly=-0.4, hump=-1, leg_length=-0.45,
        leg_width=-0.3, neck_length=-0.8, neck_angle=0.1, neck_width=0.2, head_size=0.1,
        head_angle=0.6, muzzle_length=-0.1, muzzle_width=-0.5, ear_length=0.1, ear_droop=-0.6,
        horns=-1, tail_length=-0.1, tail_angle=0.8, tail_width=0.1),
    "cat": _create_example(
        body_length=-0.2, chest=-0.7, rump=-0.45, hump=-1, back_slope=-0.5, leg_length=-0.6,
        leg_width=-0.4, neck_length=-1, neck_angle=-0.1, neck_width=0.1, head_size=0.15,
        head_angle=0.2, muzzle_length=-1, muzzle_width=-0.4, ear_length=-0.25, ear_droop=-0.65,
        horns=-1, tail_length=0.8, tail_angle=1, tail_width=-0.1),
    "giraffe": _create_example(
        body_length=-0.7, chest=0.1, rump=-0.2, hump=-1, back_slope=0.9, leg_length=0.7,
        leg_width=-0.5, stride=-0.2, neck_length=1, neck_angle=0.6, neck_width=-0.3,
        head_size=-0.7, head_angle=0.1, muzzle_width=-0.2, ear_length=-0.2, ear_droop=0.5,
        horns=0.4, tail_angle=-1, tail_width=-0.7),
    "camel": _create_example(
        chest=0.2, rump=0.2, belly=0.9, hump=1, back_slope=-0.3, leg_length=0.5, leg_width=-0.3,
        neck_length=0.3, neck_angle=-0.1, neck_width=-0.2, head_size=-0.5, head_angle=0.8,
        muzzle_length=-0.1, muzzle_width=0.7, ear_length=-0.8, horns=-1, tail_length=-0.2,
        tail_angle=-1, tail_width=-0.5),
    "antelope": _create_example(
        body_length=-0.4, chest=-0.4, rump=-0.3, belly=-0.2, hump=-1, back_slope=-0.5,
        leg_width=-0.9, stride=0.3, neck_length=-0.4, neck_angle=0.5, neck_width=-0.5,
        head_size=-0.7, muzzle_length=-0.4, muzzle_width=-0.5, ear_droop=0.2, horns=1,
        tail_length=-0.9, tail_angle=0.5),
}
# fmt: on

_REFERENCES = ("horse", "cow", "dog", "giraffe")

ANIMALS = ShapeFamily(
    "animals", PARAMETERS, _create_animal, _EXAMPLES, _REFERENCES, View(30, 15), is_shaded=True
)
