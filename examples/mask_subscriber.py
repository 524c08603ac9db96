"""Joins one camera's pictures to its masks, and publishes the people alone.

python mask_subscriber.py --ros-args -r image:=/gate/image_raw -r labels:=/wearer_id/gate/labels
"""

from contextlib import suppress

import message_filters
import rclpy
from cv_bridge import CvBridge
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import Image

WAITING = 60
"""Labels come later than their pictures, so this many pictures wait for theirs."""


class PeopleOnly(Node):
    def __init__(self) -> None:
        super().__init__("people_only")
        self._bridge = CvBridge()
        self._publisher = self.create_publisher(Image, "people_only", 2)
        inputs = [message_filters.Subscriber(self, Image, topic) for topic in ("image", "labels")]
        # A label image carries its picture's own stamp, so the match is exact.
        message_filters.TimeSynchronizer(inputs, WAITING).registerCallback(self._join)

    def _join(self, image: Image, labels: Image) -> None:
        picture, ids = self._bridge.imgmsg_to_cv2(image), self._bridge.imgmsg_to_cv2(labels)
        self.get_logger().info(f"People in view: {sorted(set(ids[ids > 0].tolist()))}")
        people = self._bridge.cv2_to_imgmsg(picture * (ids > 0)[..., None], image.encoding)
        people.header = image.header
        self._publisher.publish(people)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(PeopleOnly())
    rclpy.try_shutdown()
