"""The settings of co-interest detection. Commands, node parameters and docs all come from here."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

STAMP_ROUNDING_S = 1e-4


class InterestSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: Literal["online", "paper"] = Field(
        default="online", description="How CIPs are found: online, or as in the paper."
    )
    min_confidence: float = Field(
        default=0.55, ge=0.0, le=1.0, description="For online: what it takes to become a CIP."
    )
    lookahead_s: float = Field(
        default=2.0, ge=0.0, le=10.0, description="For online: how far an offline run looks ahead."
    )
    variant: Literal["paper", "code"] = Field(
        default="paper", description="For paper: its formulas, or its authors' code."
    )
    window_s: float = Field(
        default=50 / 30, ge=0.0, le=60.0, description="For paper: T, which is 50 frames at 30 fps."
    )
    theta_deg: float = Field(
        default=45.0, ge=1.0, le=180.0, description="For paper: this near a look is in view."
    )
    delta: float = Field(
        default=0.5, ge=0.0, le=1.0, description="For paper: below this attention there is no CIP."
    )
