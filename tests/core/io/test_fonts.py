import numpy as np
import pytest
from fontTools.ttLib import TTCollection
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables.TupleVariation import TupleVariation

from contourmap.core.errors import FileError, InputError
from contourmap.core.io import fonts
from contourmap.core.io.reader import read_glyphs
from tests.support.font_files import SHAPES, build_font, install_only, save_font
from tests.support.photo_scenes import crop_to_ink

SQUARES = {
    "O": [(0, 0, 700, 700)],
    "o": [(0, 0, 350, 350)],
    "°": [(0, 350, 350, 700)],
    "𝔸": [(0, 0, 500, 500)],
}


@pytest.fixture
def font_path(tmp_path, monkeypatch):
    """The only installed font, beside a damaged one."""
    path = save_font(tmp_path / "squares.ttf", SQUARES, "Test Squares")
    (tmp_path / "broken.ttf").write_bytes(path.read_bytes()[:90])
    install_only(monkeypatch, tmp_path)
    return path


@pytest.fixture
def reference(tmp_path):
    """The inks of `SHAPES` in a plain TrueType font, by character."""
    glyphs = read_glyphs(save_font(tmp_path / "reference.ttf"), characters="all")
    return dict(zip(glyphs.labels, glyphs.inks, strict=True))


def assert_same_shape(ink, expected):
    """Automatic hinting depends on the character map, and may move an edge by a pixel."""
    assert ((ink > 127) != (expected > 127)).mean() < 0.03


def test_read_glyphs_finds_font_by_path_or_name(font_path):
    assert [font.name for font in fonts.list_installed_fonts()] == ["Test Squares"]
    for source in (font_path, "test squares", "TestSquares-Regular", "squares"):
        assert read_glyphs(source).labels == ["O", "o"]
    assert fonts.read_font_characters(fonts.open_font(font_path)) == "Oo°𝔸"


@pytest.mark.posix
def test_list_installed_fonts_follows_symlinks_in_xdg_data_home(tmp_path, monkeypatch):
    for name in ("fonts", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "fonts" / "link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "cycle").symlink_to(tmp_path / "fonts")
    save_font(tmp_path / "elsewhere" / "bars.ttf")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(fonts, "_query_fontconfig", list)
    assert fonts.find_font("Test Bars")


def test_read_glyphs_reports_missing_characters(font_path):
    glyphs = read_glyphs(font_path, characters="𝔸 x O")
    assert glyphs.labels == ["𝔸", "O"]
    assert glyphs.problems == ["Test Squares: the font lacks x (U+0078)"]
    with pytest.raises(FileError, match="lacks x"):
        read_glyphs(font_path, characters="x")


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("U+0370-03FF", "Γ"),
        ("u+400..U+4ff, U+2B", "ТШ+"),
        ("cyrillic,Greek and Coptic", "ТШΓ"),
        ("block:Basic Latin", "+=HLT"),
        ("Greek U+003D", "Γ="),
        ("LT U+0048-0049", "LTH"),
    ],
)
def test_read_glyphs_selects_ranges_blocks_and_scripts(tmp_path, selection, expected):
    glyphs = read_glyphs(save_font(tmp_path / "bars.ttf"), characters=selection)
    assert ("".join(glyphs.labels), glyphs.problems) == (expected, [])


@pytest.mark.parametrize("selection", ["U+0400-0300", "U+110000", "Armenian"])
def test_read_glyphs_rejects_invalid_or_empty_selection(font_path, selection):
    with pytest.raises(InputError, match=r"not a range|no visible glyph"):
        read_glyphs(font_path, characters=selection)


def test_shared_box_keeps_size_and_baseline(font_path):
    separate = read_glyphs(font_path, characters="Oo°").inks
    assert np.allclose([crop_to_ink(ink).shape for ink in separate], 84, atol=1)
    shared = read_glyphs(font_path, characters="Oo°", shared_box=True).inks
    rows = [np.flatnonzero((ink > 127).any(axis=1))[[0, -1]] for ink in shared]
    assert np.allclose(rows, [(6, 89), (48, 89), (6, 47)], atol=1)


def test_shared_box_keeps_margin_around_tall_glyphs(tmp_path):
    shapes = SHAPES | {"Ẫ": [(0, 500, 90, 1100)], "ặ": [(0, -500, 90, 1100)]}
    inks = read_glyphs(
        save_font(tmp_path / "tall.ttf", shapes), characters="Ẫặ", shared_box=True
    ).inks
    assert not inks[:, [0, 1, -2, -1]].any()


def test_shared_box_is_independent_of_selection(font_path):
    together = read_glyphs(font_path, characters="Oo°𝔸", shared_box=True)
    for character, ink in zip(together.labels, together.inks, strict=True):
        [single] = read_glyphs(font_path, characters=character, shared_box=True).inks
        assert np.array_equal(single, ink)


def test_render_across_fonts_skips_fonts_without_character(font_path):
    assert fonts.render_across_fonts("o").sources == ["Test Squares"]
    with pytest.raises(FileError, match="no installed font"):
        fonts.render_across_fonts("x")


def test_read_glyphs_names_damaged_font(font_path):
    with pytest.raises(FileError, match=r"broken\.ttf: the font is damaged"):
        read_glyphs(font_path.with_name("broken.ttf"))


def test_corrupt_fonts_raise_only_file_error(tmp_path):
    original = np.frombuffer(save_font(tmp_path / "bars.ttf").read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    for _ in range(100):
        corrupt = original.copy()
        corrupt[random.integers(5, len(corrupt), 6)] = random.integers(256, size=6)
        (tmp_path / "corrupt.ttf").write_bytes(corrupt.tobytes())
        try:
            assert len(read_glyphs(tmp_path / "corrupt.ttf", shared_box=True))
        except FileError:
            continue


@pytest.mark.parametrize("flavor", ["woff", "woff2"])
def test_web_font_renders_as_its_source(tmp_path, reference, flavor):
    builder = build_font()
    builder.font.flavor = flavor
    builder.save(path := tmp_path / f"bars.{flavor}")
    assert np.array_equal(read_glyphs(path, characters="H").inks, [reference["H"]])


@pytest.mark.parametrize(
    ("platform", "subtable_format", "code", "label"), [(3, 4, 0xF048, "H"), (1, 0, 0x80, "Ä")]
)
def test_legacy_character_map_is_decoded(
    tmp_path, reference, platform, subtable_format, code, label
):
    builder, subtable = build_font(), CmapSubtable.newSubtable(subtable_format)
    subtable.platformID, subtable.platEncID, subtable.language = platform, 0, 0
    subtable.cmap = {code: "u00048"}
    builder.font["cmap"].tables = [subtable]
    builder.save(tmp_path / "legacy.ttf")
    glyphs = read_glyphs(tmp_path / "legacy.ttf")
    assert glyphs.labels == [label]
    assert_same_shape(*glyphs.inks, reference["H"])


def test_ligatures_and_alternates_have_their_text_as_label(tmp_path, reference):
    builder = build_font({"a": [], "b": [], "icon": SHAPES["H"], "variant": SHAPES["L"]})
    builder.addOpenTypeFeatures(
        "feature liga { sub u00061 u00062 by icon; } liga;"
        "feature ss01 { sub u00061 by variant; } ss01;"
    )
    builder.save(path := tmp_path / "icons.ttf")
    for selection, label, shape in ((None, "ab", "H"), ("alternates", "a", "L")):
        glyphs = read_glyphs(path, characters=selection)
        assert glyphs.labels == [label]
        assert_same_shape(*glyphs.inks, reference[shape])


def test_color_glyph_renders_its_layers(tmp_path, reference):
    builder = build_font({"a": [], "layer": SHAPES["H"]})
    builder.setupCOLR({"u00061": [("layer", 0)]}, version=0)
    builder.setupCPAL([[(1.0, 0.8, 0.0, 1.0)]])
    builder.save(tmp_path / "color.ttf")
    [ink] = read_glyphs(tmp_path / "color.ttf").inks
    assert_same_shape(ink, reference["H"])


def test_bitmap_font_renders_its_strike(tmp_path):
    (tmp_path / "tiny.bdf").write_text(
        "STARTFONT 2.1\nFONT tiny\nSIZE 8 72 72\nFONTBOUNDINGBOX 8 8 0 0\nSTARTPROPERTIES 5\n"
        'PIXEL_SIZE 8\nFONT_ASCENT 8\nFONT_DESCENT 0\nCHARSET_REGISTRY "ISO10646"\n'
        'CHARSET_ENCODING "1"\nENDPROPERTIES\nCHARS 2\n'
        "STARTCHAR space\nENCODING 32\nSWIDTH 1000 0\nDWIDTH 8 0\nBBX 1 1 0 0\n"
        "BITMAP\n00\nENDCHAR\n"
        "STARTCHAR L\nENCODING 76\nSWIDTH 1000 0\n"
        "DWIDTH 8 0\nBBX 4 4 0 0\nBITMAP\n80\n80\n80\nF0\nENDCHAR\nENDFONT\n"
    )
    assert read_glyphs(tmp_path / "tiny.bdf").labels == ["L"]


def test_collection_gives_every_face(tmp_path):
    collection = TTCollection()
    collection.fonts = [build_font(style=style).font for style in ("Bold", "Regular")]
    collection.save(path := tmp_path / "bars.ttc")
    assert read_glyphs(path, characters="L").sources == ["Test Bars Bold", "Test Bars"]
    assert read_glyphs(f"{path}#0").name == "Test Bars Bold"
    assert fonts.open_font(path).index == 1


def test_variable_font_gives_instances_and_axes(tmp_path):
    builder = build_font({"l": [(0, 0, 50, 700)]}, style="Thin")
    instances = [("Thin", 100), ("Regular", 400), ("Bold", 900)]
    builder.setupFvar(
        [("wght", 100, 100, 900, "Weight")],
        [{"stylename": name, "location": {"wght": weight}} for name, weight in instances],
    )
    deltas = [(0, 0), (0, 0), (300, 0), (300, 0), *[(0, 0)] * 4]
    builder.setupGvar({"u0006C": [TupleVariation({"wght": (0, 1, 1)}, deltas)]})
    builder.save(path := tmp_path / "variable.ttf")
    glyphs = read_glyphs(path)
    assert glyphs.sources == ["Test Bars Thin", "Test Bars", "Test Bars Bold"]
    thin, regular, bold = glyphs.inks.sum(axis=(1, 2))
    assert thin < regular < read_glyphs(f"{path}#wght=650").inks.sum() < bold
    assert read_glyphs(f"{path}#bold").inks.sum() == bold
    for selector in ("wght=1000", "slnt=1", "Oblique"):
        with pytest.raises(FileError, match=r"wght 100 to 900|its faces are"):
            read_glyphs(f"{path}#{selector}")
