"""Writes ExecuTorch programs of Core ML delegates, and takes the packages out of any program."""

import json
import struct
from pathlib import Path

import flatbuffers
from flatbuffers.table import Table

HEADER = 32  # bytes of the extended header, which follows the file's identifier
TENSOR, DELEGATE_CALL, FLOAT32 = 5, 2, 6


def index_of(files):
    """The entries of a folder whose files, given as a size by path, lie end to end."""
    root = {"name": "root", "kind": 1, "children": {}}
    entries, offset = [root], 0
    for path, size in files.items():
        entry = root
        for name in path.split("/"):
            if name not in entry["children"]:
                entry["children"][name] = len(entries)
                entries.append({"name": name, "kind": 1, "children": {}})
            entry = entries[entry["children"][name]]
        entry |= {"kind": 0, "dataRegion": {"offset": offset, "size": size}}
        offset += size
    return entries


def flattened(package, inputs, outputs, edit=None):
    """A delegate's data, in pieces: bytes, and the paths of files. `edit` may change the index."""
    files = {
        f"model.mlpackage/{file.relative_to(package)}": file
        for file in sorted(package.rglob("*"))
        if file.is_file()
    }
    files["metadata.json"] = json.dumps({"inputNames": inputs, "outputNames": outputs}).encode()
    entries = index_of({path: size_of(piece) for path, piece in files.items()})
    if edit:
        edit(entries)
    return [*files.values(), json.dumps({"nodes": entries}).encode()[::-1]]


def size_of(piece):
    return piece.stat().st_size if isinstance(piece, Path) else len(piece)


class Builder(flatbuffers.Builder):
    def table(self, fields):
        """`fields` are by slot: an offset, or the name of a number's type and its value."""
        self.StartObject(max(fields) + 1)
        for slot, field in fields.items():
            kind, value = field if isinstance(field, tuple) else ("UOffsetTRelative", field)
            getattr(self, f"Prepend{kind}Slot")(slot, value, 0)
        return self.EndObject()

    def vector(self, items, kind="UOffsetTRelative"):
        self.StartVector(4, len(items), 4)
        for item in reversed(items):
            getattr(self, f"Prepend{kind}")(item)
        return self.EndVector()

    def union(self, tag, fields):
        return self.table({0: ("Uint8", tag), 1: self.table(fields)})


def write(path, delegates, inputs=1, outputs=1, units="cpu_and_ne", backend="CoreMLBackend"):
    """One method that calls each of `delegates` on the same inputs."""
    b = Builder()
    count = inputs + outputs * len(delegates)
    shape = b.vector([1], "Int32")
    values = [b.union(TENSOR, {0: ("Int8", FLOAT32), 2: shape}) for _ in range(count)]
    setting = b.table({0: b.CreateString("compute_units"), 1: b.CreateByteVector(units.encode())})
    calls, described, segments, end = [], [], [], 0
    for n, pieces in enumerate(delegates):
        first = inputs + n * outputs
        slots = b.vector([*range(inputs), *range(first, first + outputs)], "Int32")
        calls.append(b.union(DELEGATE_CALL, {0: ("Int32", n), 1: slots}))
        place = b.table({0: ("Int8", 1), 1: ("Uint32", n)})
        described.append(b.table({0: b.CreateString(backend), 1: place, 2: b.vector([setting])}))
        size = sum(map(size_of, pieces))
        segments.append(b.table({0: ("Uint64", end), 1: ("Uint64", size)}))
        end += size
    method = {
        0: b.CreateString("forward"),
        2: b.vector(values),
        3: b.vector(range(inputs), "Int32"),
        4: b.vector(range(inputs, count), "Int32"),
        5: b.vector([b.table({2: b.vector(calls)})]),
        7: b.vector(described),
    }
    b.Finish(b.table({1: b.vector([b.table(method)]), 4: b.vector(segments)}), b"ET12")
    buffer = bytes(b.Output())
    size = len(buffer) + HEADER
    with path.open("wb") as file:
        file.write(struct.pack("<I4s", struct.unpack_from("<I", buffer)[0] + HEADER, b"ET12"))
        file.write(struct.pack("<4sIQQQ", b"eh00", HEADER, size, size, end) + buffer[8:])
        for piece in (piece for pieces in delegates for piece in pieces):
            if isinstance(piece, Path) and piece.stat().st_blocks * 1024 < size_of(piece):
                file.seek(size_of(piece), 1)  # a file of holes stays one
            else:
                file.write(piece.read_bytes() if isinstance(piece, Path) else piece)
    return path


def segments(program):
    def field(table, slot):
        return table.Offset(4 + 2 * slot)

    def number(table, slot):
        offset = field(table, slot)
        return struct.unpack_from("<Q", program, table.Pos + offset)[0] if offset else 0

    root = Table(program, struct.unpack_from("<I", program)[0])
    start = struct.unpack_from("<Q", program, 24)[0]
    for n in range(root.VectorLen(field(root, 4))):
        segment = Table(program, root.Indirect(root.Vector(field(root, 4)) + 4 * n))
        yield program[start + number(segment, 0) :][: number(segment, 1)]


def extract(path, folder):
    """The packages in a program, in the order of its segments."""

    def unpack(data, entries, entry, to):
        if entry["kind"] == 0:
            to.write_bytes(data[entry["dataRegion"]["offset"] :][: entry["dataRegion"]["size"]])
            return
        to.mkdir(parents=True)
        for name, child in entry["children"].items():
            unpack(data, entries, entries[child], to / name)

    packages = []
    for data in segments(path.read_bytes()):
        if data.endswith(b"{"):
            entries = json.JSONDecoder().raw_decode(data[::-1].decode("latin-1"))[0]["nodes"]
            root = next(entry for entry in entries if "model.mlpackage" in entry["children"])
            unpack(data, entries, root, folder / str(len(packages)))
            packages.append(folder / str(len(packages)) / "model.mlpackage")
    return packages
