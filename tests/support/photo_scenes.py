"""Synthetic photographs and scans. A scene maps (glyph, rng) to an image and its true ink."""

import io
from functools import partial

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

HEIGHT, WIDTH = 480, 640
Y, X = np.mgrid[:HEIGHT, :WIDTH] / WIDTH
PAPER, PEN = (240, 236, 226), (35, 35, 70)


def compute_overlap(ink, truth):
    """Return the intersection over union, with a tolerance of 1 px missed and 2 px added."""
    ink, truth = ink > 127, truth > 127
    missed = truth & ~ndimage.maximum_filter(ink, 3)
    added = ink & ~ndimage.maximum_filter(truth, 5)
    return 1 - (missed | added).sum() / max(1, (ink | truth).sum())


def crop_to_ink(ink):
    return ink[ndimage.find_objects((ink > 127).astype(int))[0]]


def paste_on_page(glyph, rng, side=None):
    side = side or int(rng.integers(130, 260))
    page = Image.new("L", (WIDTH, HEIGHT))
    corner = (np.array([WIDTH, HEIGHT]) - side) * rng.uniform(0.3, 0.7, 2)
    page.paste(Image.fromarray(glyph).resize((side, side)), tuple(corner.astype(int)))
    return np.asarray(page)


def colorize_ink(ink, background_color=PAPER, ink_color=PEN):
    alpha = ink[..., None] / 255
    return (1 - alpha) * background_color + alpha * np.array(ink_color)


def simulate_photo(colors, rng, light=1.0, noise=3, quality=80):
    colors = colors * np.atleast_3d(light) + rng.normal(0, noise, (*colors.shape[:2], 1))
    file = io.BytesIO()
    Image.fromarray(colors.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def create_ramp(rng):
    angle = rng.uniform(0, 2 * np.pi)
    projection = X * np.cos(angle) + Y * np.sin(angle)
    return (projection - projection.min()) / np.ptp(projection)


def draw_ruled_lines(rng, angle=0.0, is_grid=False, width=2):
    step = int(rng.integers(28, 60))
    sheet = Image.new("L", (1000, 1000))
    for offset in range(int(rng.integers(step)), 1000, step):
        ImageDraw.Draw(sheet).line((0, offset, 1000, offset), 255, width)
        if is_grid:
            ImageDraw.Draw(sheet).line((offset, 0, offset, 1000), 255, width)
    rotated = sheet.rotate(angle, Image.Resampling.BILINEAR)
    return np.asarray(rotated)[260 : 260 + HEIGHT, 180 : 180 + WIDTH]


def draw_ruled_paper(rng, color=(150, 180, 225), max_angle=0, is_grid=False, has_margin=False):
    lines = draw_ruled_lines(rng, rng.uniform(-max_angle, max_angle), is_grid)
    colors = colorize_ink(lines, PAPER, color)
    if has_margin:
        colors[:, 70:72] = (215, 70, 70)
    return colors


def draw_punched_paper(rng):
    colors = draw_ruled_paper(rng, has_margin=True)
    for y in (0.15, 0.6):
        colors[np.hypot(X - 0.05, Y - y) < 0.02] = (60, 45, 35)
    return colors


def draw_page_on_table(rng, inset, paper=PAPER):
    sheet = Image.new("L", (WIDTH, HEIGHT))
    sheet.paste(255, (inset, inset, WIDTH - inset, HEIGHT - inset))
    wood = 1 + ndimage.gaussian_filter(rng.normal(0, 1.5, (HEIGHT, WIDTH)), (1, 15))
    table = wood[..., None] * (75, 50, 35)
    alpha = np.asarray(sheet.rotate(rng.uniform(-6, 6), Image.Resampling.BILINEAR))[..., None] / 255
    return alpha * paper + (1 - alpha) * table


def draw_blackboard(rng):
    smears = ndimage.gaussian_filter(rng.normal(0, 400, (HEIGHT, WIDTH)), 15)
    return smears[..., None] + (45, 70, 55)


def create_gradient(rng, depth=0.55):
    return 1 - depth * create_ramp(rng)


def create_hard_shadow(rng):
    return ndimage.gaussian_filter(np.where(create_ramp(rng) > rng.uniform(0.4, 0.6), 0.5, 1), 3)


def create_phone_shadow(rng):
    return ndimage.gaussian_filter(np.where((abs(X - 0.5) < 0.13) & (Y > 0.25), 0.6, 1), 12)


def create_vignette(rng):
    return 1 - 1.3 * ((X - 0.5) ** 2 + (Y - 0.375) ** 2)


def create_scene(paper=lambda rng: PAPER, pen=PEN, light=lambda rng: 1.0, side=None, **camera):
    def render_scene(glyph, rng):
        ink = paste_on_page(glyph, rng, side)
        return simulate_photo(colorize_ink(ink, paper(rng), pen), rng, light(rng), **camera), ink

    return render_scene


def render_dusty_scan(glyph, rng, speck_count=40, max_speck_size=3, pen=0):
    ink = paste_on_page(glyph, rng)
    gray = colorize_ink(ink, (255, 255, 255), (pen,) * 3)[..., 0]
    dust_squares = rng.integers((0, 0, 1), (HEIGHT, WIDTH, max_speck_size + 1), (speck_count, 3))
    for y, x, size in dust_squares:
        gray[y : y + size, x : x + size] = 0
    return gray.astype(np.uint8), ink


def render_scan_with_edge(glyph, rng):
    ink = paste_on_page(glyph, rng)
    gray = np.where(ink > 127, 0, 255).astype(np.uint8)
    gray[:, :25] = gray[-12:] = 0
    return gray, ink


def render_black_ruling(glyph, rng):
    ink = paste_on_page(glyph, rng)
    return 255 - np.maximum(ink, draw_ruled_lines(rng, width=1)), ink


def render_tight_photo(glyph, rng):
    ink = crop_to_ink(paste_on_page(glyph, rng))
    light = np.linspace(1, 0.85, ink.shape[1])[None]
    return simulate_photo(colorize_ink(ink), rng, light), ink


def render_wide_marker(glyph, rng):
    ink = ndimage.grey_dilation(paste_on_page(glyph, rng, 470), 35)
    return simulate_photo(colorize_ink(ink), rng, create_gradient(rng)), ink


SCENES = {
    "even light": create_scene(),
    "gradient": create_scene(light=create_gradient),
    "hard shadow": create_scene(light=create_hard_shadow),
    "phone's shadow": create_scene(light=create_phone_shadow),
    "vignette": create_scene(light=create_vignette),
    "faint pencil in shade": create_scene(pen=(190, 188, 182), light=create_gradient, noise=2),
    "heavy noise": create_scene(noise=30),
    "coarse JPEG": create_scene(quality=12, light=create_gradient),
    "highlighter": create_scene(pen=(245, 240, 90), light=partial(create_gradient, depth=0.3)),
    "red on green": create_scene(lambda rng: (0, 130, 0), (255, 0, 0)),
    "chalk": create_scene(draw_blackboard, (225, 225, 220), create_gradient),
    "ruled, with a margin": create_scene(partial(draw_ruled_paper, has_margin=True)),
    "ruled, tilted, in shade": create_scene(
        partial(draw_ruled_paper, color=(110, 130, 190), max_angle=10), light=create_gradient
    ),
    "squared, tilted": create_scene(
        partial(draw_ruled_paper, color=(110, 130, 170), max_angle=6, is_grid=True)
    ),
    "pencil on ruled": create_scene(
        partial(draw_ruled_paper, max_angle=3, has_margin=True), (140, 140, 140), create_gradient
    ),
    "ruled and punched": create_scene(draw_punched_paper, light=create_gradient),
    "ruled in black": render_black_ruling,
    "table's edge": create_scene(partial(draw_page_on_table, inset=15), light=create_vignette),
    "page on a table": create_scene(partial(draw_page_on_table, inset=70), side=170),
    "ruled page on a table": create_scene(
        lambda rng: draw_page_on_table(rng, 50, draw_ruled_paper(rng)), side=170
    ),
    "scanner's edge": render_scan_with_edge,
    "dust": render_dusty_scan,
    "a few blots": partial(render_dusty_scan, speck_count=4, max_speck_size=6),
    "pepper noise": partial(render_dusty_scan, speck_count=3000, max_speck_size=1),
    "pencil and dust": partial(render_dusty_scan, pen=170),
    "tight photo": render_tight_photo,
    "wide marker": render_wide_marker,
}
