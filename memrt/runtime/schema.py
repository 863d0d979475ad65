"""The fields of ONNX's protobuf schema that memrt reads. Importing `onnx` would take far longer than answering."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

FLOAT32, INT64, FLOAT16 = 1, 7, 10  # a tensor's data_type

# Each field is its number and its type, in a list if it repeats.
MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Model": {"graph": (7, "Graph"), "metadata_props": (14, ["Entry"]), "functions": (25, ["Function"])},
    "Entry": {"key": (1, "string"), "value": (2, "string")},
    "Function": {"node": (7, ["Node"]), "attribute_proto": (11, ["Attribute"])},
    "Graph": {
        "node": (1, ["Node"]),
        "initializer": (5, ["Tensor"]),
        "input": (11, ["Value"]),
        "output": (12, ["Value"]),
        "value_info": (13, ["Value"]),
        "sparse_initializer": (15, ["Sparse"]),
    },
    "Node": {
        "input": (1, ["string"]),
        "output": (2, ["string"]),
        "op_type": (4, "string"),
        "attribute": (5, ["Attribute"]),
        "domain": (7, "string"),
    },
    "Attribute": {
        "name": (1, "string"),
        "i": (3, "int64"),
        "t": (5, "Tensor"),
        "g": (6, "Graph"),
        "tensors": (10, ["Tensor"]),
        "graphs": (11, ["Graph"]),
        "sparse_tensor": (22, "Sparse"),
        "sparse_tensors": (23, ["Sparse"]),
    },
    "Tensor": {
        "dims": (1, ["int64"]),
        "data_type": (2, "int32"),
        "name": (8, "string"),
        "raw_data": (9, "bytes"),
        "external_data": (13, ["Entry"]),
        "data_location": (14, "int32"),
    },
    "Sparse": {"values": (1, "Tensor"), "indices": (2, "Tensor")},
    "Value": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {"tensor_type": (1, "TensorType")},
    "TensorType": {"elem_type": (1, "int32"), "shape": (2, "Shape")},
    "Shape": {"dim": (1, ["Dimension"])},
    "Dimension": {"dim_value": (1, "int64"), "dim_param": (2, "string")},
}


def _model_class() -> Any:
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="memrt.proto", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            label, kind = (field.LABEL_REPEATED, kind[0]) if isinstance(kind, list) else (field.LABEL_OPTIONAL, kind)
            if kind in MESSAGES:
                message.field.add(name=field_name, number=number, label=label, type_name=f".{kind}")
            else:
                message.field.add(name=field_name, number=number, label=label, type=f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()  # a private one, so that a host's `onnx` is not disturbed
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


ModelProto = _model_class()
