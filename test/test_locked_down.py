"""Nothing leaves the machine, and nothing needs a folder to write to."""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from wearer_id.perception.hub import REVISIONS

LOADING = """
from transformers import AutoModel
from wearer_id.perception.hub import from_hub
from_hub(AutoModel, "facebook/dinov2-small")
"""
COMPILED = """
from limits import LIMIT
from wearer_id.registration.fit.compiling import compiled

@compiled
def limit():
    return LIMIT
"""


def python(code, folder=None, **variables):
    command = [sys.executable, "-B", "-c", code]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def hub():
    """A server on loopback that has no model. Gives its address, and the paths that are asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}, asked
        server.shutdown()


def test_a_model_that_is_here_is_loaded_without_a_word_to_the_hub(hub, tmp_path):
    from huggingface_hub.constants import HF_HUB_CACHE

    exec(LOADING)
    variables, asked = hub
    home = {"HF_HOME": tmp_path, "HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_DISABLE_TELEMETRY": ""}
    done = python(LOADING, **variables, **home)
    assert (done.returncode, asked) == (0, []), done.stderr


def test_a_download_asks_for_the_pinned_revision_alone(hub, tmp_path):
    variables, asked = hub
    done = python(LOADING, **variables, HF_HOME=tmp_path, HF_HUB_CACHE=tmp_path)
    assert "cannot load the model" in done.stderr
    assert asked and all(REVISIONS["facebook/dinov2-small"] in path for path in asked)


def test_compiled_code_follows_another_files_constants_and_needs_no_cache(tmp_path):
    (tmp_path / "loops.py").write_text(COMPILED)

    def limit(value, **variables):
        (tmp_path / "limits.py").write_text(f"LIMIT = {value}")
        return python("import loops; print(loops.limit())", tmp_path, **variables).stdout.strip()

    assert [limit(1), limit(2)] == ["1", "2"]
    # A file in a folder's place keeps even root from writing there.
    (tmp_path / "__pycache__").rename(tmp_path / "moved")
    (tmp_path / "__pycache__").touch()
    assert limit(3, HOME=tmp_path / "loops.py", XDG_CACHE_HOME=tmp_path / "loops.py") == "3"
