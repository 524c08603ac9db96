"""The settings of wearer identification. Commands, node parameters and docs all come from here."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from crossview_core.errors import InputError


class WearerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: Literal["layout", "pen", "fused"] = Field(
        default="layout", description="How wearers are found: layout, pen, or both fused."
    )
    device: str = Field(default="auto", description="auto, cpu, cuda or cuda:N.")
    precision: Literal["auto", "int8", "half", "float32"] = Field(
        default="auto", description="The networks' numbers: auto, int8, half or float32."
    )
    detector: str = Field(
        default="",
        description="A detector in place of ours in body and fixed views: a hub name or a folder.",
    )
    masks: str = Field(
        default="",
        description="A mask model in place of ours: maskrcnn, a SAM 2 hub name, or a folder.",
    )
    weights: str = Field(
        default="", description="A folder of weights to use in place of the shipped ones."
    )
    line_matches: str = Field(
        default="", description="For PEN: a folder of line matches to use in place of ours."
    )
    key_interval_s: float = Field(
        default=0.2,
        ge=0.0,
        le=2.0,
        description="Seconds between a camera's detections, or half that while it turns.",
    )
    min_confidence: float = Field(
        default=0.9, ge=0.0, le=1.0, description="A wearer is named only from this confidence up."
    )
    forced_choice: bool = Field(default=False, description="Always name the likeliest wearer.")
    plain: bool = Field(
        default=False,
        description="The speed baseline: float32, every frame, and one picture at a time.",
    )

    @property
    def weights_folder(self) -> Path | None:
        folder = Path(self.weights) if self.weights else None
        if folder and not any(folder.glob("*.safetensors")):
            raise InputError(f"{folder} holds no .safetensors; 'crossview train' writes them")
        return folder
