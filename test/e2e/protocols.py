"""Prints each field, enumerator and call of the messages that Weft sends or stores."""

import subprocess
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).parents[2]
SCHEMAS = [
    "codegen/Graph.proto",
    "frontend/distribute/Worker.proto",
    "runtime/Executable.proto",
    "runtime/transports/Coordinator.proto",
    "runtime/transports/RollCall.proto",
]


def members(scope, messages, enums):
    for enum in enums:
        yield from (f"{scope}.{enum.name}.{each.name} = {each.number}" for each in enum.value)
    for message in messages:
        name = f"{scope}.{message.name}"
        for field in message.field:
            kind = field.type_name or Field.Type.Name(field.type)
            many = "[]" if field.label == Field.LABEL_REPEATED else ""
            yield f"{name}.{field.name} = {field.number}: {kind}{many}"
        yield from members(name, message.nested_type, message.enum_type)


def describe():
    command = ["protoc", "--descriptor_set_out=/dev/stdout", *SCHEMAS]
    for file in FileDescriptorSet.FromString(subprocess.check_output(command, cwd=ROOT)).file:
        yield from members(file.package, file.message_type, file.enum_type)
        for service in file.service:
            for call in service.method:
                takes = "stream " * call.client_streaming + call.input_type
                gives = "stream " * call.server_streaming + call.output_type
                yield f"{file.package}.{service.name}/{call.name}: {takes} -> {gives}"


if __name__ == "__main__":
    print("\n".join(describe()))
