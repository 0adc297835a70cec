"""Our field numbers and names, against the schema that coremltools ships."""

import re

import pytest
from coremltools.proto import FeatureTypes_pb2, MIL_pb2, Model_pb2, NeuralNetwork_pb2
from google.protobuf.descriptor import FieldDescriptor

FLOATS = (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE)


def plain(name):
    return name.replace("_", "").lower()


def fields_of(message):
    return {plain(field.name): field for field in message.fields}


def parse_proto(text):
    """Message name -> (label, type, name, number) of each field."""
    messages, open_messages = {}, []
    for line in text.splitlines():
        if opened := re.match(r"\s*message (\w+) \{", line):
            open_messages.append(opened[1])
            messages[".".join(open_messages)] = []
        elif field := re.match(r"\s*(optional|repeated) (\w+) (\w+) = (\d+)", line):
            messages[".".join(open_messages)].append(field.groups())
        elif line.strip() == "}":
            open_messages.pop()
    return messages


@pytest.mark.parametrize(
    ("file", "roots"),
    [
        ("mil", [MIL_pb2.Operation, MIL_pb2.ValueType]),
        ("description", [Model_pb2.ModelDescription]),
    ],
)
def test_proto_files_have_apples_numbers(root, file, roots):
    ours = parse_proto((root / f"ir/formats/coreml/{file}.proto").read_text())
    pairs = [(message.DESCRIPTOR.name, message.DESCRIPTOR) for message in roots]
    for name, theirs in pairs:
        for label, kind, field_name, number in ours[name]:
            if (theirs.name, field_name) == ("StateType", "length"):
                continue  # one message serves for lists and states
            field = fields_of(theirs).get(plain(field_name)) or fields_of(theirs)["wrappedtype"]
            assert (field.number, field.is_repeated) == (int(number), label == "repeated")
            delimited = field.type in (field.TYPE_MESSAGE, field.TYPE_STRING, field.TYPE_BYTES)
            assert delimited == (not re.fullmatch(r"u?int\d+|bool", kind))
            inner = f"{name.partition('.')[0]}.{kind}"
            inner = inner if inner in ours else kind
            if inner in ours and (inner, field.message_type) not in pairs:
                pairs.append((inner, field.message_type))
    assert {name for name, _ in pairs} == set(ours)


def test_messages_read_in_place_have_apples_numbers(root):
    modules = (FeatureTypes_pb2, NeuralNetwork_pb2, Model_pb2, MIL_pb2)
    messages = [m for module in modules for m in module.DESCRIPTOR.message_types_by_name.values()]
    for message in messages:
        messages.extend(message.nested_types)
    by_name = {plain(message.name): message for message in messages}
    text = (root / "ir/formats/coreml/fields.h").read_text()
    checked = 0
    for namespace, body in re.findall(r"namespace (\w+) \{(.*?)\}", text, re.S):
        for name, number in re.findall(r"k(\w+) = (\d+);", body):
            assert fields_of(by_name[plain(namespace)])[plain(name)].number == int(number), name
            checked += 1
    assert checked == text.count("inline constexpr")


def test_every_other_model_type_is_one_op(seamline, tmp_path):
    for field in Model_pb2.Model.DESCRIPTOR.oneofs_by_name["Type"].fields:
        if re.match("pipeline|neuralNetwork|mlProgram", field.name):
            continue
        model = Model_pb2.Model(specificationVersion=4)
        model.description.input.add(name="x").type.doubleType.SetInParent()
        model.description.output.add(name="y").type.doubleType.SetInParent()
        getattr(model, field.name).SetInParent()
        (tmp_path / "m").write_bytes(model.SerializeToString())
        assert seamline.json("inspect", tmp_path / "m")["op_counts"] == {field.name: 1}


def fill(params, enum_position):
    """Sets each plain field to its own number. Returns how the text IR should show them."""
    shown = {}
    for field in params.DESCRIPTOR.fields:
        value = float(field.number) if field.type in FLOATS else field.number
        if field.message_type:
            if field.message_type.name == "WeightParams" and not field.is_repeated:
                getattr(params, field.name).floatValue.append(field.number)
                shown[field.name] = f"{float(field.number)}"
            continue
        if field.enum_type:
            choice = field.enum_type.values[enum_position % len(field.enum_type.values)]
            value, shown[field.name] = choice.number, f'"{choice.name.lower()}"'
            if value == 0:
                del shown[field.name]
        elif field.type == field.TYPE_BOOL:
            value, shown[field.name] = True, "1" if field.is_repeated else "true"
        elif field.type == field.TYPE_STRING:
            value, shown[field.name] = field.name, f'"{field.name}"'
        else:
            shown[field.name] = str(value)
        if field.is_repeated:
            getattr(params, field.name).append(value)
        else:
            setattr(params, field.name, value)
    return shown


def test_every_layer_is_imported_with_its_own_parameters(seamline, root, tmp_path):
    model = Model_pb2.Model(specificationVersion=5)
    model.description.input.add(name="x").type.multiArrayType.SetInParent()
    model.neuralNetwork.arrayInputShapeMapping = 1
    expected = {}
    types = NeuralNetwork_pb2.NeuralNetworkLayer.DESCRIPTOR.oneofs_by_name["layer"].fields
    for field in types:
        for position in range(10):  # the longest enumeration
            name = f"{field.name}_{position}"
            layer = model.neuralNetwork.layers.add(name=name, input=["x"], output=[name])
            getattr(layer, field.name).SetInParent()
            expected[name] = fill(getattr(layer, field.name), position)
    (tmp_path / "all.mlmodel").write_bytes(model.SerializeToString())
    assert seamline.json("inspect", tmp_path / "all.mlmodel")["op_counts"] == {
        field.name: 10 for field in types
    }

    text = tmp_path / "all.slir"
    seamline.run("opt", tmp_path / "all.mlmodel", "--target=bare", "--no-outline", "-o", text)
    found = set()
    for name, kind, operands in re.findall(r"%(\w+): \S+ = nn\.(\w+)\((.*)", text.read_text()):
        for key, value in re.findall(r'(\w+): (?:fp32\[[\d,]*\]\()?\[?([-\w."]+)', operands):
            assert value == expected[name][key], (name, key)
            found.add((kind, key))
    # A wrong number would leave its parameter out: look for each that the table has at top level.
    table = (root / "ir/ops/nn/table.cc").read_text()
    for kind, row in re.findall(r'\{\d+, "(\w+)",(.*?)\},\n', table, re.S):
        for key in re.findall(r"(\w+)@\d+:(?!edges)", row):
            assert (kind, key) in found or (kind, key) == ("custom", "weights")
    assert len(found) > 300
