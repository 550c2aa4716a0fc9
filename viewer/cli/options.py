"""The options that several commands share, and their conversion to settings."""

import argparse
from dataclasses import replace
from enum import StrEnum

from contourmap.core.settings import (
    ENCODING_LIMITS,
    PRESETS,
    FeatureStage,
    Framing,
    Model,
    Recognition,
    Settings,
)
from contourmap.viewer.model.setting_labels import NUMERIC_SETTINGS


def list_enum_values(kind: type[StrEnum]) -> list[str]:
    return [member.value for member in kind]


def add_encoding_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the code")
    group.add_argument("--preset", choices=list(PRESETS), help="default: fine")
    group.add_argument("--encoder", choices=list_enum_values(Model), help="default: gravity")
    group.add_argument("--framing", choices=list_enum_values(Framing), help="default: full")
    for name, (_, step, meaning) in NUMERIC_SETTINGS.items():
        minimum, maximum = ENCODING_LIMITS[name]
        group.add_argument(
            f"--{name}",
            type=int if step == 1 else float,
            metavar="N",
            help=f"{meaning[0].lower()}{meaning[1:]} ({minimum}-{maximum})",
        )
    group.add_argument("--irregular", action="store_true", help="use random sensor placement")
    group.add_argument("--greys", action="store_true", help="keep greys, instead of binarising")


def add_recognition_options(parser: argparse.ArgumentParser) -> None:
    add_encoding_options(parser)
    add_classifier_options(parser).add_argument(
        "--library",
        default="digits",
        metavar="L",
        help="digits (the default), capitals, lowercase, alphanumeric, mixed-case, "
        "a library file or any labelled set",
    )


def add_classifier_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("the classifier")
    group.add_argument(
        "--recogniser", choices=list_enum_values(Recognition), help="default: chorus"
    )
    group.add_argument(
        "--features",
        choices=list_enum_values(FeatureStage),
        help="the modules' input; default: receptive-fields if built in, or else network",
    )
    group.add_argument(
        "--positive-only", action="store_true", help="train each module on its own label alone"
    )
    group.add_argument("--no-readings", action="store_true", help="take every glyph as it is drawn")
    return group


def build_settings(args: argparse.Namespace, base: Settings | None = None) -> Settings:
    """Return `base`, or the default settings, with the options in `args` applied."""
    settings = base or Settings()
    encoding = settings.encoding
    framing = Framing(args.framing or encoding.framing)
    shape = encoding.shape if framing is encoding.framing else framing.default_shape
    if args.preset:
        encoding = PRESETS[args.preset]
    overrides = {
        name: value for name in NUMERIC_SETTINGS if (value := getattr(args, name)) is not None
    }
    encoding = replace(
        encoding,
        model=Model(args.encoder or encoding.model),
        framing=framing,
        shape=shape,
        irregular=args.irregular or encoding.irregular,
        greys=args.greys or encoding.greys,
        **overrides,
    )
    return replace(
        settings,
        encoding=encoding,
        recognition=Recognition(getattr(args, "recogniser", None) or settings.recognition),
        readings=settings.readings and not getattr(args, "no_readings", False),
        features=FeatureStage(getattr(args, "features", None) or settings.features),
        positive_only=settings.positive_only or getattr(args, "positive_only", False),
    )
