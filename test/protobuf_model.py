"""Protobuf by Google's compiler and library: seeded schemas and messages, and the rows that weir
should make of them."""

import datetime
import random
from importlib import resources
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, proto
from google.protobuf.descriptor import FieldDescriptor as Field
from google.type import date_pb2
from grpc_tools import protoc

INTEGERS = {
    **dict.fromkeys(["int32", "sint32", "sfixed32"], (-(2**31), 2**31 - 1)),
    **dict.fromkeys(["int64", "sint64", "sfixed64"], (-(2**63), 2**63 - 1)),
    **dict.fromkeys(["uint32", "fixed32"], (0, 2**32 - 1)),
    **dict.fromkeys(["uint64", "fixed64"], (0, 2**64 - 1)),
}
KEYS = [*INTEGERS, "bool", "string"]
SCALARS = [*KEYS, "double", "float", "bytes"]
KNOWN = [f"google.protobuf.{name}" for name in ("Timestamp", "Int64Value", "StringValue")]
IMPORTS = 'import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";'
CONFLUENT = {
    "confluent/meta.proto": """syntax = "proto3"; package confluent;
        import "google/protobuf/descriptor.proto";
        message Meta { string doc = 1; map<string, string> params = 2; }
        extend google.protobuf.FieldOptions { Meta field_meta = 1088; }""",
    "confluent/type/decimal.proto": """syntax = "proto3"; package confluent.type;
        message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }""",
}


def compile_schema(path, text):
    """Writes the file, and gives the class of each message by its full name."""
    others = path.parent / "compiled"
    for name, contents in CONFLUENT.items():
        (others / name).parent.mkdir(parents=True, exist_ok=True)
        (others / name).write_text(contents)
    path.write_text(text)
    common = Path(date_pb2.__file__).parents[2]
    folders = [path.parent, others, resources.files("grpc_tools") / "_proto", common]
    options = [f"-I{folder}" for folder in folders] + ["--include_imports", f"-o{others}/set"]
    assert protoc.main(["protoc", *options, path.name]) == 0, text
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((others / "set").read_bytes()).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def delimited(messages):
    """Takes messages or their bytes."""
    out = bytearray()
    for message in messages:
        body = message if isinstance(message, bytes) else proto.serialize(message)
        size = len(body)
        while size >= 0x80:
            out.append(size & 0x7F | 0x80)
            size >>= 7
        out += bytes([size]) + body
    return bytes(out)


def random_fields(chance, is_proto2, types, keys):
    numbers = chance.sample([*range(1, 40), 300, 2047, 2048, 70000, 2**29 - 1], 12)
    lines = []
    while len(numbers) > 2:
        number, kind = numbers.pop(), chance.choice(chance.choice([SCALARS, types]))
        field = f"{kind} f{number} = {number}"
        match chance.randrange(8):
            case 0:
                lines.append(f"map<{chance.choice(keys)}, {kind}> f{number} = {number};")
            case 1:
                other = numbers.pop()
                rival = f"{chance.choice(SCALARS + types)} f{other} = {other}"
                lines.append(f"oneof o{number} {{ {field}; {rival}; }}")
            case 2 | 3:
                packed = f" [packed = {chance.choice(['true', 'false'])}]"
                lines.append(f"repeated {field}{packed if kind in INTEGERS else ''};")
            case 4 if is_proto2:
                body = f"{{ optional {kind} inner = 1; }}"
                label = chance.choice(["optional", "repeated"])
                lines.append(f"{label} group G{number} = {number} {body}")
            case 5 if is_proto2 and kind in INTEGERS:
                lines.append(f"optional {field} [default = {chance.choice(INTEGERS[kind])}];")
            case choice:
                lines.append(f"{'optional ' * (is_proto2 or choice == 6)}{field};")
    return "\n  ".join(lines)


def random_schema(chance, keys):
    """Its outermost message is trial.M2."""
    is_proto2 = chance.random() < 0.5
    text = f'syntax = "proto{3 - is_proto2}"; package trial; {IMPORTS}\n'
    text += "enum Tide { SLACK = 0; FLOOD = 1; EBB = -3; SPRING = 900; }\n"
    text += "message Used { " + "".join(
        f"repeated {k} k{n} = {n + 1};" for n, k in enumerate(KNOWN)
    )
    text += "}\n"
    types = ["Tide", *KNOWN]
    for level in range(3):
        text += f"message M{level} {{\n  {random_fields(chance, is_proto2, types, keys)}\n}}\n"
        types += [f"M{level}", f".trial.M{level}"]
    return text


def random_scalar(chance, field):
    name = descriptor_pb2.FieldDescriptorProto.Type.Name(field.type)[5:].lower()
    if name in INTEGERS:
        least, greatest = INTEGERS[name]
        return chance.choice([0, least, greatest]) >> chance.choice([0, chance.randrange(64)])
    if name == "enum":
        return chance.choice(field.enum_type.values).number
    if name in ("double", "float"):
        return chance.randrange(-4000, 4000) / 8
    text = "".join(chance.choices('aZ "é€', k=chance.choice([0, 1, 5, 130])))
    return {"bool": chance.random() < 0.5, "string": text, "bytes": b"raw" * len(text)}[name]


def fill(chance, message):
    message.SetInParent()
    if message.DESCRIPTOR.name == "Timestamp":
        message.FromMilliseconds(chance.randrange(-(10**12), 4 * 10**12))
        return message
    for field in message.DESCRIPTOR.fields:
        if chance.random() < 0.35:
            continue
        entry, held = field.message_type, getattr(message, field.name)
        for _ in range(chance.choice([1, 2, 3 if entry else 11]) if field.is_repeated else 1):
            if entry and entry.GetOptions().map_entry:
                key = random_scalar(chance, entry.fields[0])
                if entry.fields[1].message_type:
                    fill(chance, held[key])
                else:
                    held[key] = random_scalar(chance, entry.fields[1])
            elif entry:
                fill(chance, held.add() if field.is_repeated else held)
            elif field.is_repeated:
                held.append(random_scalar(chance, field))
            else:
                setattr(message, field.name, random_scalar(chance, field))
    return message


def value_of(field, value):
    if field.enum_type:
        return field.enum_type.values_by_number[value].name
    if not field.message_type:
        return value.decode() if field.type == Field.TYPE_BYTES else value
    if field.message_type.name == "Timestamp":
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(0, 0, value.ToMicroseconds())
        return str(moment).rstrip("0") if moment.microsecond else str(moment)
    return value.value if field.message_type.full_name in KNOWN else row_of(value)


def row_of(message):
    row = {}
    for field in message.DESCRIPTOR.fields:
        held, entry = getattr(message, field.name), field.message_type
        if entry and entry.GetOptions().map_entry:
            spell = {True: "true", False: "false"}.get
            row[field.name] = {
                spell(key) if isinstance(key, bool) else str(key): value_of(entry.fields[1], value)
                for key, value in held.items()
            }
        elif field.is_repeated:
            row[field.name] = [value_of(field, value) for value in held]
        elif field.has_presence and not (message.HasField(field.name) or field.has_default_value):
            row[field.name] = None
        else:
            row[field.name] = value_of(field, held)
    return row


def random_trial(seed, path, count, keys=KEYS):
    """The class of a random message, whose schema is at the path, and some of its kind."""
    chance = random.Random(seed)
    kind = compile_schema(path, random_schema(chance, keys))("trial.M2")
    return kind, [fill(chance, kind()) for _ in range(count)]
