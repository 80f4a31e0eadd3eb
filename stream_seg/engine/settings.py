"""The engine's settings, validated once at the edge."""

from collections.abc import Collection
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

Model = Literal["line", "arc", "conic"]
Effort = Literal["fast", "balanced", "best"]
Joints = Literal["natural", "free"]
Track = Literal["time", "pressure", "width"]

MODELS: tuple[Model, ...] = get_args(Model)
TRACKS: tuple[Track, ...] = get_args(Track)
# Past these, working in units of the tolerance overflows a float.
FINEST, COARSEST = 1e-280, 1e280
DEFAULT_TRADEOFF = 0.95
DEFAULT_EFFORT: Effort = "balanced"
DEFAULT_JOINTS: Joints = "natural"


def suits_grid(models: Collection[str]) -> bool:
    """Whether the grid can serve: it has no flat arcs for lines, nor round conics for arcs."""
    return "line" in models and ("arc" in models or "conic" not in models)


class Settings(BaseModel):
    """How a stroke is segmented. A bad value raises a one-line `ValueError` that names it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    tolerance: float = Field(gt=0)
    """The largest distance between ink and segments, in the ink's units."""
    models: tuple[Model, ...] = Field(default=MODELS, min_length=1)
    """The kinds of segment allowed, as names or one comma-separated string."""
    tradeoff: float = Field(default=DEFAULT_TRADEOFF, ge=0, le=1)
    """λ in K = λR + (1−λ)e. Lower values spend more numbers for a smaller error."""
    effort: Effort = DEFAULT_EFFORT
    """The width of the search."""
    joints: Joints = DEFAULT_JOINTS
    """Whether the chain bends only where the ink does, or wherever that saves numbers."""
    grid: bool = False
    """Whether joints stand on the grid of packed ink, and pieces are priced in its bits."""
    keep: tuple[Track, ...] = TRACKS
    """What is kept along the segments, as names, one comma-separated string, or "none"."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].lower().removeprefix("value error, ")
            raise ValueError(f"{problem['loc'][0]}: {cause} (got {problem['input']!r})") from None

    @field_validator("tolerance")
    @classmethod
    def _check_range(cls, tolerance: float) -> float:
        if not FINEST <= tolerance <= COARSEST:
            raise ValueError(f"it must be from {FINEST} to {COARSEST}")
        return tolerance

    @field_validator("grid")
    @classmethod
    def _check_models(cls, grid: bool, given: ValidationInfo) -> bool:
        if grid and not suits_grid(given.data.get("models", MODELS)):
            raise ValueError("it needs lines among the models, and arcs if there are conics")
        return grid

    @field_validator("models", "keep", mode="before")
    @classmethod
    def _split_names(cls, names: object) -> object:
        if not isinstance(names, str):
            return names
        return [] if names == "none" else [name.strip() for name in names.split(",")]
