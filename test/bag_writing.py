"""Writes image bags in each container."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore


def write_bag(path, container, messages):
    """`messages` holds (topic, recorded seconds, stamp seconds, RGB picture, encoding).

    With the encoding "info", the picture is a camera matrix.
    """
    ros1 = container == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    if ros1:
        writer = rosbag1.Writer(path)
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[container])
    connections = {}
    with writer:
        for topic, recorded, stamp, picture, encoding in messages:
            time = store.types["builtin_interfaces/msg/Time"](*divmod(round(stamp * 1e9), 10**9))
            header = store.types["std_msgs/msg/Header"](*[0] * ros1, time, "camera")
            kind, fields = image_fields(picture, encoding)
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            data = serialize(store.types[kind](header=header, **fields), kind)
            writer.write(connections[topic], round(recorded * 1e9), data)
    return path


def image_fields(picture, encoding):
    if encoding == "info":
        region = get_typestore(Stores.ROS2_JAZZY).types["sensor_msgs/msg/RegionOfInterest"]
        fields = {
            "k": np.ravel(picture) * 1.0,
            "d": np.zeros(0),
            "r": np.zeros(9),
            "p": np.zeros(12),
        }
        fields |= {
            "width": 48,
            "height": 32,
            "binning_x": 0,
            "binning_y": 0,
            "distortion_model": "",
        }
        return "sensor_msgs/msg/CameraInfo", fields | {"roi": region(0, 0, 0, 0, False)}
    bgr = picture[..., ::-1]
    if encoding in ("png", "jpeg"):
        data = cv2.imencode(
            f".{encoding}", bgr, [cv2.IMWRITE_JPEG_QUALITY, 70] * (encoding == "jpeg")
        )[1].ravel()
        return "sensor_msgs/msg/CompressedImage", {"format": encoding, "data": data}
    pixels = {"rgb8": picture, "bgr8": bgr, "bgra8": np.dstack([bgr, bgr[..., 0]])}[encoding]
    height, width, channels = pixels.shape
    return "sensor_msgs/msg/Image", {
        "height": height,
        "width": width,
        "encoding": encoding,
        "is_bigendian": 0,
        "step": width * channels,
        "data": np.ascontiguousarray(pixels).ravel(),
    }
