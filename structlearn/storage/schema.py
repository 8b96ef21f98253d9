"""The model file's fields. Files that users have stored must stay readable: see docs/files.md."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

FORMAT = "structlearn-model"
VERSION = 1


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class FeatureRecord(_Record):
    """A user's feature has a `probe`, unless it failed on it, and only its changed `settings`."""

    name: str
    kind: Literal["unary", "pairwise"]
    stateful: bool
    built_in: bool
    settings: dict[str, JsonValue] = {}
    probe: list[tuple[float, float, float]] | None = None


class LossRecord(_Record):
    class_weight: dict[int, float] | Literal["balanced"] | None
    pixel_weight: str | None
    per_area: bool


class StarRecord(_Record):
    geodesic: float
    sequential: bool
    guide: Literal["image", "posterior", "log ratio"]
    centres: list[list[int]]


class EnergyRecord(_Record):
    kind: Literal["grid"]
    features: list[FeatureRecord] = Field(min_length=1)
    connectivity: int
    ndim: int = Field(ge=1, le=4)
    channels: int | None = Field(ge=0, le=100_000)
    intensity: Literal["auto", "depth", "percentiles"] | tuple[float, float]
    scale: Literal["rms"] | None
    loss: LossRecord
    value_range: tuple[float, float] = (0, 1)
    constraints: list[StarRecord] = []
    cleanup_connectivity: int | None = None
    refits: int = 0


class EstimatorRecord(_Record):
    """`functions` names the parameters that were code, which a file cannot hold."""

    kind: Literal["StructuredSVM", "DynamicSVM", "DescentSVM"]
    params: dict[str, JsonValue]
    functions: dict[str, str]
    results: dict[str, bool | int | float | list[float] | list[list[float]]]


class ModelRecord(_Record):
    format: Literal["structlearn-model"]
    version: Literal[1]
    energy: EnergyRecord
    weight_names: list[str]
    weights: list[float]
    estimator: EstimatorRecord | None = None

    @model_validator(mode="after")
    def _weights_have_names(self) -> Self:
        if len(self.weights) != len(self.weight_names):
            raise ValueError(f"{len(self.weights)} weights have {len(self.weight_names)} names")
        return self
