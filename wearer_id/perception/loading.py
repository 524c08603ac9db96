"""Loads the networks that the settings name. The keys say whether a view is from above.

The shipped networks serve every view. A detector from the hub, and the networks of a weights
folder of format version 1, take over the views that they were made for. Those that need
transformers are imported late, as that takes seconds.
"""

from wearer_id.perception.dense_detector import DenseDetector
from wearer_id.perception.detection import Detection
from wearer_id.perception.models.detector import DetectorNetwork
from wearer_id.perception.models.reader import ReaderNetwork
from wearer_id.perception.person_reader import PersonReader
from wearer_id.perception.reading import Reader
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_detector import TopDetector
from wearer_id.perception.weights import holds, load_weights
from wearer_id.settings import WearerSettings


def load_detections(settings: WearerSettings, runtime: Runtime) -> dict[bool, Detection]:
    folder = settings.weights_folder
    ours = DenseDetector(runtime, load_weights(DetectorNetwork(), "detector", folder))
    detections = dict.fromkeys((True, False), Detection(ours))
    if folder and holds(folder, "top_detector"):
        detections[True] = Detection(TopDetector(runtime, folder))
    if settings.detector:
        from wearer_id.perception.hub_detector import HubDetector

        detections[False] = Detection(HubDetector(runtime, settings.detector))
    return detections


def load_readers(settings: WearerSettings, runtime: Runtime) -> dict[bool, Reader]:
    folder = settings.weights_folder
    ours = PersonReader(runtime, load_weights(ReaderNetwork(), "reader", folder))
    readers: dict[bool, Reader] = {True: ours, False: ours}
    if folder and holds(folder, "overhead_reader"):
        from wearer_id.perception.dinov2.readers import OverheadReader

        readers[True] = OverheadReader(runtime, folder)
    if folder and holds(folder, "side_reader"):
        from wearer_id.perception.dinov2.readers import SideReader

        readers[False] = SideReader(runtime, folder)
    return readers
