"""The settings of co-interest detection. Commands, node parameters and docs all come from here."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class InterestSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: Literal["online", "paper"] = Field(default="online", description="online or paper.")
    window_s: float = Field(
        default=50 / 30,
        ge=0.0,
        le=60.0,
        description="For paper: the window, 50 frames at 30 fps.",
    )
    theta_deg: float = Field(
        default=45.0, ge=1.0, le=180.0, description="Someone this near a look direction is in view."
    )
    delta: float = Field(
        default=0.5, ge=0.0, le=1.0, description="For paper: below this attention there is no CIP."
    )
