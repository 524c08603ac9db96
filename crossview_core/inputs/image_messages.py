"""Reads ROS image messages, whether they come from rclpy or from a bag."""

import re
from collections.abc import Collection
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from PIL import Image
from rosbags.image import ImageError, image_to_cvimage
from rosbags.image.image import to_cvtype

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.inputs.video_packets import PACKET_TYPES, DecodedPacket
from crossview_core.limits import check_picture_size

STILL_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
IMAGE_TYPES = (*STILL_TYPES, *PACKET_TYPES)
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
UNNAMED = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}
"""What cv_bridge calls OpenCV's own pictures."""
PLANAR = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}


def stamp_seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def absent_topic(camera: str, topic: str | None, image_topics: Collection[str]) -> str:
    if topic in image_topics:
        return f"camera '{camera}': {topic} has a publisher, but no pictures arrive from it"
    known = ", ".join(sorted(image_topics))
    advice = f"the image topics are {known}" if known else "there is no image topic at all"
    cause = f"no pictures on {topic}" if topic else "the rig gives it no 'topic'"
    return f"camera '{camera}': {cause}; {advice}"


def message_picture(message: Any) -> Picture:
    if isinstance(message, DecodedPacket):
        return message.picture()
    if hasattr(message, "format"):
        if "compressedDepth" in message.format:
            raise InputError("compressedDepth holds no picture; use the colour topic")
        return decode_picture(message.data, f"a '{message.format[:40]}' message", message.format)
    check_picture_size(message.width, message.height, "a picture")
    try:
        return np.ascontiguousarray(_raw_picture(message))
    except (ImageError, cv2.error) as error:
        raise InputError(
            f"cannot read the encoding '{message.encoding[:40]}'; "
            "use rgb8, bgr8, mono8, yuyv, JPEG or H.264"
        ) from error
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{len(message.data)} bytes are not a {message.width}x{message.height} "
            f"{message.encoding} picture"
        ) from error


def decode_picture(data: Any, source: str, stated: str = "") -> Picture:
    """`stated` is a message's format, such as 'bayer_rggb8; png compressed'."""
    try:
        # The header alone, as a small file can unpack to an enormous picture.
        check_picture_size(*Image.open(BytesIO(data)).size, source)
        picture = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        )
    except Image.DecompressionBombError as error:
        raise InputError(f"{source} is far too large a picture; scale it down") from error
    except OSError:
        picture = None
    if picture is None or picture.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{source} is not a readable JPEG or PNG picture")
    # The encoder takes channels as they come, so they come back in the order that it was given.
    if picture.ndim == 3:
        layout = "rgb" if re.search(r"compressed\s+rgb", stated) else "bgr"
    else:
        layout = next(iter(re.findall("bayer_[rgb]{4}", stated)), "mono")
    return _as_rgb(picture, f"{layout}{8 * picture.itemsize}", picture.shape[1::-1])


def jpeg_bytes(picture: Picture, quality: int) -> Any:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].ravel()


def _raw_picture(message: Any) -> Picture:
    """rosbags-image ignores `step`, and takes a planar picture's first plane for all of it."""
    encoding = UNNAMED.get(message.encoding, message.encoding)
    depth_bits, _, _, channels = to_cvtype(encoding)
    row_bytes = message.width * depth_bits * channels // 8
    rows = message.height * 3 // 2 if encoding in PLANAR else message.height
    if not row_bytes * rows:
        raise ValueError("empty picture")
    step = max(message.step, row_bytes) if len(message.data) > row_bytes * rows else row_bytes
    pixels = np.frombuffer(message.data, np.uint8, rows * step).reshape(rows, step)
    pixels = np.ascontiguousarray(pixels[:, :row_bytes])
    if encoding in PLANAR:
        return cv2.cvtColor(pixels, PLANAR[encoding])
    return _as_rgb(pixels, encoding, (message.width, message.height), message.is_bigendian)


def _as_rgb(pixels: Any, encoding: str, size: tuple[int, int], big_endian: int = 0) -> Picture:
    image: Any = SimpleNamespace(
        width=size[0], height=size[1], is_bigendian=big_endian, encoding=encoding, data=pixels
    )
    if to_cvtype(encoding)[0] == 8:
        return image_to_cvimage(image, "rgb8")
    # Sensors fill 10, 12 or 14 of the 16 bits.
    deep: Picture = image_to_cvimage(image, "rgb16")
    return (deep >> max(int(deep.max()).bit_length() - 8, 0)).astype(np.uint8)
