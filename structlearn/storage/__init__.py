"""The model file: its schema, reading and writing."""

from structlearn.storage.model_file import Model, read_model, write_model

__all__ = ["Model", "read_model", "write_model"]
