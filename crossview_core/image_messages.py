"""Reads ROS image messages, whether they come from rclpy or from a bag."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from rosbags.image import ImageError, image_to_cvimage
from rosbags.image.image import to_cvtype

from crossview_core.arrays import Picture
from crossview_core.errors import InputError

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


def stamp_seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def absent_topic(camera: str, topic: str | None, image_topics: Iterable[str]) -> str:
    known = ", ".join(sorted(image_topics))
    advice = f"the image topics are {known}" if known else "there is no image topic at all"
    cause = f"no pictures on {topic}" if topic else "the rig gives it no 'topic'"
    return f"camera '{camera}': {cause}; {advice}"


def message_picture(message: Any) -> Picture:
    if hasattr(message, "format"):
        if "compressedDepth" in message.format:
            raise InputError("compressedDepth holds no picture; use the colour topic")
        return decode_picture(message.data, f"a '{message.format}' message")
    try:
        depth_bits, _, _, channels = to_cvtype(message.encoding)
        return np.ascontiguousarray(
            image_to_cvimage(_unpadded(message, depth_bits * channels), "rgb8")
        )
    except (ImageError, cv2.error) as error:
        raise InputError(
            f"cannot read the encoding '{message.encoding}'; use rgb8, bgr8, mono8, yuyv or JPEG"
        ) from error
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{len(message.data)} bytes are not a {message.width}x{message.height} "
            f"{message.encoding} picture"
        ) from error


def decode_picture(data: Any, source: str) -> Picture:
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if len(data) else None
    if picture is None:
        raise InputError(f"{source} is not a readable JPEG or PNG picture")
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)


def _unpadded(message: Any, bits_per_pixel: int) -> Any:
    """rosbags-image ignores `step`, so it would shear a picture with padded rows."""
    row_bytes = message.width * bits_per_pixel // 8
    if not row_bytes * message.height:
        raise ValueError("empty picture")
    if message.step <= row_bytes:
        return message
    rows = np.frombuffer(message.data, np.uint8).reshape(message.height, message.step)
    fields = {key: getattr(message, key) for key in ("height", "width", "encoding", "is_bigendian")}
    return SimpleNamespace(**fields, data=rows[:, :row_bytes].tobytes())
