"""The settings of wearer identification. Commands, node parameters and docs all come from here."""

from pydantic import BaseModel, ConfigDict, Field


class WearerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    device: str = Field(default="auto", description="auto, cpu, cuda or cuda:N.")
    detector: str = Field(
        default="facebook/detr-resnet-50",
        description="The detector for body and fixed views: a Hugging Face name or a folder.",
    )
    masks: str = Field(
        default="",
        description="A mask model in place of ours: maskrcnn, a SAM 2 hub name, or a folder.",
    )
    weights: str = Field(
        default="", description="A folder of weights to use in place of the shipped ones."
    )
    min_confidence: float = Field(
        default=0.9, ge=0.0, le=1.0, description="A wearer is named only from this confidence up."
    )
    forced_choice: bool = Field(default=False, description="Always name the likeliest wearer.")
    plain: bool = Field(
        default=False,
        description="The speed baseline: large pictures, float32, one picture at a time.",
    )
