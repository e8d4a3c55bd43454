"""Takes .pt2 files apart and puts them together, to check them and to damage them."""

import json
import zipfile


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(path, contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def find(contents, ending):
    return next(name for name in contents if name.endswith(ending))


def program_name(contents):
    return find(contents, ("/model.json", "exported_program.json"))


def program(path):
    contents = members(path)
    return json.loads(contents[program_name(contents)])


def altered(source, path, change):
    """Writes a copy of `source` whose program has been through `change`."""
    contents, parsed = members(source), program(source)
    change(parsed)
    contents[program_name(contents)] = json.dumps(parsed)
    return write(path, contents)
