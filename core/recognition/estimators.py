"""The encoder and the classifier as scikit-learn estimators. Importing this is slow."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from contourmap.core.arrays import Array, FloatArray, Trits
from contourmap.core.chorus.modules import Chorus
from contourmap.core.contour.encoder import encode, get_encoder
from contourmap.core.errors import InputError
from contourmap.core.glyphs.conversion import (
    convert_gray_images_to_inks,
    convert_to_gray_images,
    estimate_polarity_prior,
)
from contourmap.core.glyphs.sets import GlyphSet
from contourmap.core.image.layout import infer_layout
from contourmap.core.recognition.pipeline import classify_glyphs
from contourmap.core.recognition.recognizer import Recognizer, build_recognizer
from contourmap.core.recognition.training import KERNEL_WIDTH_RATIO, REGULARIZATION
from contourmap.core.settings import Encoding, Settings, resolve_encoding

MAX_CODE_COUNT = 12_000
"""When `ChorusClassifier` is fitted on codes, each is a centre, and memory grows quadratically."""


class _ImageEstimator(BaseEstimator):  # type: ignore[misc]
    """Input validation shared by the estimators."""

    image_shape: tuple[int, ...] | None

    def _validate_samples(self, X: Any, reset: bool) -> Any:
        """Return `X` as a checked array, unless it is a glyph set or a list of images."""
        is_list = isinstance(X, list | tuple) and any(np.ndim(item) >= 2 for item in X[:1])
        if is_list or isinstance(X, GlyphSet):
            return X
        if getattr(X, "dtype", None) == np.dtype(object) and X.ndim == 1:
            return list(X)
        # Images of any size can be compared, so only flat rows must keep their feature count.
        if getattr(X, "ndim", 2) > 2:
            return np.asarray(X)
        return validate_data(self, X, reset=reset)

    def _convert_to_glyphs(self, samples: Any, reset: bool = False) -> GlyphSet:
        """Convert to ink. The polarity prior is fitted, so no sample depends on its batch."""
        if reset:
            self.polarity_prior_ = 0.0
        if isinstance(samples, GlyphSet):
            return samples
        layout = None
        if isinstance(samples, np.ndarray):
            if samples.ndim == 2 and self.image_shape is not None:
                samples = samples.reshape(len(samples), *self.image_shape)
            layout = "np" if samples.ndim == 2 else infer_layout(samples, len(samples))
        try:
            images, _ = convert_to_gray_images(samples, layout)
        except InputError as error:
            hint = "; set image_shape=(height, width)" if layout == "np" else ""
            raise InputError(f"X: {error}{hint}") from None
        if reset:
            self.polarity_prior_ = estimate_polarity_prior(images)
        return GlyphSet("X", convert_gray_images_to_inks(images, prior=self.polarity_prior_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        # Without `image_shape`, a 2-D array is valid only if its rows are squares.
        tags.input_tags.two_d_array = self.image_shape is not None
        return tags


class ContourEncoder(TransformerMixin, _ImageEstimator):  # type: ignore[misc]
    """Transform images to trit codes, (n, length) int8.

    `X` is (n, h, w), optionally with channels; flat rows; a list of images; or a `GlyphSet`.

    Parameters
    ----------
    preset
        The name of a preset, or an `Encoding`.
    frame
        Whether to normalise size, position and slant.
    rows, columns, sensors
        Overrides of the preset's sampling grid, for a parameter search.
    image_shape
        The shape of the image in each flat row, if it is not square.
    """

    def __init__(
        self,
        preset: str | Encoding = "fine",
        *,
        frame: bool = True,
        rows: int | None = None,
        columns: int | None = None,
        sensors: int | None = None,
        image_shape: tuple[int, ...] | None = None,
    ) -> None:
        self.preset = preset
        self.frame = frame
        self.rows = rows
        self.columns = columns
        self.sensors = sensors
        self.image_shape = image_shape

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Validate the parameters, and estimate the usual polarity of `X`."""
        self._convert_to_glyphs(self._validate_samples(X, reset=True), reset=True)
        overrides: dict[str, Any] = {
            name: value
            for name in ("rows", "columns", "sensors")
            if (value := getattr(self, name)) is not None
        }
        self.encoding_ = replace(resolve_encoding(self.preset), **overrides)
        return self

    def transform(self, X: Any) -> Trits:
        check_is_fitted(self)
        glyphs = self._convert_to_glyphs(self._validate_samples(X, reset=False))
        return encode(glyphs, self.encoding_, self.frame)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return "trit0", "trit1" and so on."""
        check_is_fitted(self)
        length = get_encoder(self.encoding_).sensors.preferred_orientations.size
        return np.array([f"trit{index}" for index in range(length)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


class ChorusClassifier(ClassifierMixin, _ImageEstimator):  # type: ignore[misc]
    """Classify images with one RBF module per class, as `recognise` does with a user's library.

    `X` is as for `ContourEncoder`. It may also be that transformer's output: the modules are then
    fitted on the trits alone, without augmentation, and `preset` and `readings` are unused.

    Parameters
    ----------
    preset
        The name of a preset, or an `Encoding`.
    features, readings, positive_only
        As in `Settings`.
    image_shape
        The shape of the image in each flat row, if it is not square.
    """

    def __init__(
        self,
        preset: str | Encoding = "fine",
        *,
        features: str = "auto",
        readings: bool = True,
        positive_only: bool = False,
        image_shape: tuple[int, ...] | None = None,
    ) -> None:
        self.preset = preset
        self.features = features
        self.readings = readings
        self.positive_only = positive_only
        self.image_shape = image_shape

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train the modules. `classes_` keeps the type of the labels in `y`."""
        samples = self._validate_samples(X, reset=True)
        y = column_or_1d(validate_data(self, y=y, reset=False), warn=True)
        check_consistent_length(samples, y)
        check_classification_targets(y)
        self.classes_, class_indices = np.unique(y, return_inverse=True)
        if _is_code_array(samples):
            self.model_: Chorus | Recognizer = self._fit_codes(samples, class_indices)
            return self
        # Labels sort naturally, so the recogniser's columns follow `classes_`.
        glyphs = self._convert_to_glyphs(samples, reset=True)
        glyphs = replace(glyphs, labels=list(map(str, class_indices)), is_builtin=False)
        parameters: dict[str, Any] = {
            name: getattr(self, name) for name in ("features", "readings", "positive_only")
        }
        self.model_ = build_recognizer(
            glyphs, Settings(resolve_encoding(self.preset), **parameters)
        )
        return self

    def _fit_codes(self, codes: Trits, class_indices: Array) -> Chorus:
        if len(codes) > MAX_CODE_COUNT:
            cause = f"X has {len(codes):,} codes, over the limit of {MAX_CODE_COUNT:,}"
            raise InputError(f"{cause}; fit ChorusClassifier on the images instead")
        features = codes.astype(np.float32)
        mean_squared_distance = 2 * float(features.var(axis=0).sum()) or 1
        return Chorus.fit(
            features,
            class_indices,
            kernel_width=KERNEL_WIDTH_RATIO * mean_squared_distance,
            regularization=REGULARIZATION,
            positive_only=self.positive_only,
        )

    def _compute_scores(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        samples = self._validate_samples(X, reset=False)
        if isinstance(self.model_, Chorus):
            return self.model_.compute_outputs(np.asarray(samples, np.float32))
        return classify_glyphs(self._convert_to_glyphs(samples).inks, self.model_).scores

    def decision_function(self, X: Any) -> FloatArray:
        """Return the modules' outputs (n, classes), or their difference (n,) for two classes."""
        scores = self._compute_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        class_indices = self._compute_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[class_indices])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on tabular data, which has no shapes
        return tags


def _is_code_array(samples: object) -> bool:
    """Return whether `samples` is the output of `ContourEncoder`."""
    if not isinstance(samples, np.ndarray) or samples.dtype != np.int8 or samples.ndim != 2:
        return False
    return bool(samples.min() == -1 and samples.max() == 1)
