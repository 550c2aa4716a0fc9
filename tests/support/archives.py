"""Altering and damaging our own files, as a later release or a bad disk might."""

import json
import os
import zipfile
from contextlib import chdir, contextmanager
lazy import resource

import pytest

INVALID_VALUES = (
    *(None, True, -1, 0, 2**70, 1e308, float("nan")),
    *("", "x", "glyphs/1", [], [[]], {}, [0, 0]),
)

NOBODY_UID = 65534


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite_archive(source, target, edit_manifest, extra_members=None):
    """Copy an archive, with `change` applied to its manifest. Returns the new file's bytes."""
    extra_members = read_members(source) | (extra_members or {})
    manifest = json.loads(extra_members["contourmap.json"])
    edit_manifest(manifest)
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in (extra_members | {"contourmap.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return target.read_bytes()


def mutate_data(data, rng, invalid_values=INVALID_VALUES):
    """Drop one value somewhere in plain data, or put something odd in its place."""
    key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
    if isinstance(data[key], dict | list) and data[key] and rng.random() < 0.8:
        mutate_data(data[key], rng, invalid_values)
    elif rng.random() < 0.2:
        del data[key]
    else:
        data[key] = rng.choice(invalid_values)


def corrupt_archive(source, target, rng):
    data = bytearray(source.read_bytes())
    match rng.randrange(5):
        case 0:
            target.write_bytes(data[: rng.randrange(len(data))])
        case 1:
            data[rng.randrange(len(data))] = rng.randrange(256)
            target.write_bytes(data)
        case 2:  # under a sound checksum, so that only our own checks can find it
            files = read_members(source)
            name = rng.choice([name for name in files if name.endswith(".index")])
            index = bytearray(files[name])
            index[rng.randrange(len(index))] = rng.choice([0, 1, 127, 255])
            rewrite_archive(source, target, lambda _: None, {name: index})
        case _:
            rewrite_archive(source, target, lambda manifest: mutate_data(manifest, rng))


@contextmanager
def limit_file_size(max_bytes=0):
    """This process can write no file past `room` bytes."""
    if os.name != "posix":
        pytest.skip("needs a POSIX system")
    default = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, default[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, default)


@contextmanager
def enter_read_only_directory(directory):
    """Work inside a folder in which all may be read, and nothing written."""
    if os.name != "posix":
        pytest.skip("needs a POSIX system")
    modes = {path: path.stat().st_mode for path in (directory, *directory.rglob("*"))}
    for path in modes:
        path.chmod(0o555)
    user = os.geteuid()
    try:
        with chdir(directory):
            os.seteuid(user or NOBODY_UID)  # modes don't stop root
            try:
                yield
            finally:
                os.seteuid(user)
    finally:
        for path, mode in modes.items():
            path.chmod(mode)
