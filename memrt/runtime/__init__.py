"""Answering questions with an exported model. Nothing here imports torch or onnx, and only `ort` imports numpy."""

from memrt._native import Answer, Evidence
from memrt.runtime.memory import Memory
from memrt.runtime.model import BUNDLED, Model, load

__all__ = ["BUNDLED", "Answer", "Evidence", "Memory", "Model", "load"]
