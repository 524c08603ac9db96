"""Loads the networks that the settings name. The keys say whether a view is from above.

The shipped networks serve every view. A detector from the hub, and the networks of a weights
folder of format version 1, take over the views that they were made for. They are imported late,
as their libraries take seconds to load.
"""

from wearer_id.perception.box_model import BoxModel
from wearer_id.perception.dense_detector import DenseDetector
from wearer_id.perception.models.detector import DetectorNetwork
from wearer_id.perception.models.reader import ReaderNetwork
from wearer_id.perception.person_reader import PersonReader
from wearer_id.perception.reading import Reader
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import holds, load_weights
from wearer_id.settings import WearerSettings


def load_box_models(settings: WearerSettings, runtime: Runtime) -> dict[bool, BoxModel]:
    folder = settings.weights_folder
    ours = DenseDetector(runtime, load_weights(DetectorNetwork(), "detector", folder))
    models: dict[bool, BoxModel] = {True: ours, False: ours}
    if folder and holds(folder, "top_detector"):
        from wearer_id.perception.top_detector import TopDetector

        models[True] = TopDetector(runtime, folder)
    if settings.detector:
        from wearer_id.perception.hub_detector import HubDetector

        models[False] = HubDetector(runtime, settings.detector)
    return models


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
