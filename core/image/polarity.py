"""Polarity: whether ink is lighter or darker than the background, and conversion to ink."""

import numpy as np
lazy from scipy import ndimage

from contourmap.core.arrays import Array, FloatArray, Ink, Mask

MIN_BORDER_AGREEMENT = 0.9
"""The fraction of the border that must have one intensity for the border to be uniform."""

CLEAR_MARGIN_AGREEMENT = 0.95
"""With this fraction of the border on one side of mid-grey, the border alone decides polarity."""

BORDER_TOLERANCE = 0.1
"""Border intensities that differ by less than this fraction of the image's range are equal."""

FEATURE_WEIGHTS = np.array([-3.0, 4.0, -5.0, -2.5, 0.5, 1.2, 3.5, 3.0, -4.0])
"""Log-odds weights of `compute_polarity_features`: the fit of `fit_polarity.py`, adjusted so that
a binary E and noisy crops, which are rare in its training set, are classified correctly.
"""

MAX_FEATURE_SIZE_PX = 128
"""Larger images are subsampled to this size before their features are computed."""

MAX_INK_BORDER_FRACTION = 0.85
"""A bold E, cropped tightly, covers about 0.8 of the border."""

SATURATION_LEVEL = 0.96
"""On a scale from −1 to 1, a larger magnitude is pure ink or pure background."""

BATCH_PIXELS = 1 << 17


def get_border_pixels(images: Array) -> Array:
    """Return the outermost pixels, side after side: (..., h, w) → (..., n)."""
    inner = images[..., 1:-1, :]
    sides = images[..., 0, :], inner[..., -1], images[..., -1, :], inner[..., 0]
    return np.concatenate(sides, axis=-1)


def detect_light_ink(images: Array, prior: float | None = None) -> Mask:
    """Return, for each grey image of a stack (n, h, w), whether its ink is the higher intensity.

    The negative of a stack gets the opposite answers, except for constant images. A clear margin
    is the background. A tight crop is classified by its own features, with the other images of
    the stack as the prior, so they only settle the cases that are doubtful. A `prior`, in
    log-odds, replaces theirs, which makes each answer independent of the stack.
    """
    low, high = (reduce(images, axis=(1, 2)).astype(float) for reduce in (np.min, np.max))
    offsets = get_border_pixels(images) - (low + high)[:, None] / 2
    border_vote = -np.sign(offsets).mean(axis=1)
    log_odds = np.copysign(np.inf, border_vote)
    has_content = high > low
    tight_indices = np.flatnonzero(
        has_content & (np.abs(border_vote) < 2 * CLEAR_MARGIN_AGREEMENT - 1)
    )
    step = max(1, BATCH_PIXELS // max(1, images.shape[1] * images.shape[2]))
    for start in range(0, len(tight_indices), step):
        indices = tight_indices[start : start + step]
        features = compute_polarity_features(images[indices])
        # A symmetric pattern scores 0; its first pixel is then taken as background.
        log_odds[indices] = (features @ FEATURE_WEIGHTS).round(4) - 1e-6 * np.sign(
            offsets[indices, 0]
        )
    is_light, is_dark = has_content & (log_odds > 0), has_content & (log_odds < 0)
    stack_prior = np.log((is_light.sum() - is_light + 1) / (is_dark.sum() - is_dark + 1))
    light_ink: Mask = (log_odds + (stack_prior if prior is None else prior) >= 0) | ~has_content
    return light_ink


def compute_polarity_features(images: Array) -> FloatArray:
    """Return features (n, 9) of the grey `images` (n, h, w) that change sign on negation."""
    for axis in (1, 2):
        if (size := images.shape[axis]) > MAX_FEATURE_SIZE_PX:
            images = images.take(np.linspace(0, size - 1, MAX_FEATURE_SIZE_PX, dtype=int), axis)
    values = images.astype(float)
    low, high = (reduce(values, axis=(1, 2), keepdims=True) for reduce in (np.min, np.max))
    signed = (2 * values - (low + high)) / np.where(high > low, high - low, 1)
    inner = signed[:, 1:-1, 1:-1] if min(signed.shape[1:]) > 2 else signed
    light_shape, dark_shape = _measure_stroke_shape(signed), _measure_stroke_shape(-signed)
    return np.column_stack(
        [
            # A crop stops at the tips of the ink: there is more ink one pixel further in, and
            # the border is saturated background but rarely saturated ink.
            _average_sides(signed),
            _average_sides(inner),
            _average_sides(np.sign(signed) * (np.abs(signed) > SATURATION_LEVEL)),
            signed[:, [0, 0, -1, -1], [0, -1, 0, -1]].mean(axis=1) ** 3,
            # A nearly uniform border is much stronger evidence than a majority.
            _average_sides(signed) ** 5,
            # Ink reaches every side of a tight crop, and the background need not.
            _reaches_all_sides(signed > 0) - _reaches_all_sides(signed < 0),
            light_shape - dark_shape,
        ]
    )


def _reaches_all_sides(masks: Mask) -> FloatArray:
    sides = masks[:, 0], masks[:, -1], masks[:, :, 0], masks[:, :, -1]
    return np.all([side.any(axis=1) for side in sides], axis=0).astype(float)


def _average_sides(images: FloatArray) -> FloatArray:
    sides = images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]
    return np.asarray(np.mean([side.mean(axis=1) for side in sides], axis=0))


def _measure_stroke_shape(signed: FloatArray) -> FloatArray:
    """Return (n, 3) measures of how far the positive part of each image looks like strokes.

    They are whether it is one component that reaches all sides and covers one, the extent of
    its largest component, and the log of peak to mean depth, which is low for a constant width.
    """
    masks = signed > 0
    in_plane = np.pad(np.ones((1, 3, 3), bool), ((1, 1), (0, 0), (0, 0)))
    labels, _ = ndimage.label(masks, in_plane)
    areas = (np.bincount(labels.ravel())[labels] * masks).reshape(len(masks), -1)
    largest_labels = labels.reshape(len(masks), -1)[np.arange(len(masks)), areas.argmax(axis=1)]
    largest = masks & (labels == largest_labels[:, None, None])
    extent = np.minimum(largest.any(axis=1).mean(axis=1), largest.any(axis=2).mean(axis=1))

    # Repeated erosion gives the city-block distance transform of the whole stack at once.
    eroded = np.pad(masks, ((0, 0), (1, 1), (1, 1)))
    peak_depth, depth_sum = np.zeros((2, len(masks)))
    while (counts := np.count_nonzero(eroded, axis=(1, 2))).any():
        peak_depth += counts > 0
        depth_sum += counts
        vertical = eroded[:, :-2, 1:-1] & eroded[:, 2:, 1:-1]
        eroded[:, 1:-1, 1:-1] &= vertical & eroded[:, 1:-1, :-2] & eroded[:, 1:-1, 2:]
    depth_ratio = peak_depth * masks.sum(axis=(1, 2)) / np.maximum(depth_sum, 1)
    is_whole = areas.max(axis=1) >= 0.98 * masks.sum(axis=(1, 2))
    sides = signed[:, 0], signed[:, -1], signed[:, :, 0], signed[:, :, -1]
    corner_size = min(signed.shape[1:]) // 10  # corners may be rounded
    centers = (side[:, corner_size : -corner_size or None] for side in sides)
    has_solid_side = np.any([(part > SATURATION_LEVEL).all(axis=1) for part in centers], axis=0)
    is_stroke = is_whole * has_solid_side * _reaches_all_sides(largest)
    is_stroke *= _average_sides(masks.astype(float)) < MAX_INK_BORDER_FRACTION
    return np.column_stack([is_stroke, extent, np.log(np.maximum(depth_ratio, 1))])


def is_bare_stem(shape: tuple[int, ...]) -> bool:
    """Return whether an image of `shape` (h, w) is too narrow to hold a 1 and any background."""
    return shape[1] <= 2 and shape[0] >= 6


def convert_to_ink(images: Array, invert: bool = False, prior: float | None = None) -> Ink:
    """Convert a grey stack (n, h, w) to ink, with each image stretched to 0–255.

    `invert` swaps the ink and background that `detect_light_ink` finds with `prior`. A stack that
    is already ink is returned without a copy.
    """
    if images.dtype == np.bool_:
        images = images * np.uint8(255)
    low, high = (reduce(images, axis=(1, 2)).astype(float) for reduce in (np.min, np.max))
    if is_bare_stem(images.shape[1:]) and not invert:
        return np.full(images.shape, 255, np.uint8) * (high > low)[:, None, None]
    light_ink = detect_light_ink(images, prior) != invert
    background, peak = np.where(light_ink, low, high), np.where(light_ink, high, low)
    scale = np.divide(255, peak - background, out=np.zeros(len(images)), where=high > low)
    is_ink = (background == 0) & (scale == 1) & (images.dtype == np.uint8)
    if is_ink.all():
        return images.astype(np.uint8, copy=False)
    inks: Ink = images.copy() if is_ink.any() else np.empty(images.shape, np.uint8)
    pending_indices = np.flatnonzero(~is_ink)
    step = max(1, BATCH_PIXELS // images[0].size)
    for start in range(0, len(pending_indices), step):
        indices = pending_indices[start : start + step]
        values = images[indices] - background[indices, None, None]
        values *= scale[indices, None, None]
        inks[indices] = values + 0.501  # halves round up for every input dtype
    return inks


def subtract_background(image: Array) -> FloatArray:
    """Scale the grey `image` (h, w) to a range of 1, with its background at 0.

    The background is the intensity of a uniform border, or else what `detect_light_ink` finds.
    """
    values: FloatArray = image.astype(float) - float(image.min())
    values /= values.max() or 1
    background = np.quantile(get_border_pixels(values), 0.5, method="lower")
    border = get_border_pixels(values) - background
    uniform = border[np.abs(border) <= BORDER_TOLERANCE]
    if len(uniform) <= MIN_BORDER_AGREEMENT * len(border):
        return values if detect_light_ink(image[None])[0] else 1 - values
    values -= background
    # Noise varies between neighbours and a gradient doesn't. Only noise is set to 0, because it
    # would attract more strongly than distant ink.
    variation = np.abs(np.diff(uniform)).sum()
    if (uniform != 0).mean() > 1 - MIN_BORDER_AGREEMENT and variation > np.abs(uniform).sum() / 2:
        values[np.abs(values) <= 1.5 * np.abs(uniform).max()] = 0
    return values
