import re
from pathlib import Path

import numpy as np
import pytest

from crossview_tools.api import Crowd, InputError

ROOT = Path(__file__).parents[1]


def test_the_manuals_example_runs(capsys):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec(example, {})
    assert "wears body1" in capsys.readouterr().out


def test_bad_input_is_named():
    with pytest.raises(InputError, match=r"a\.role"):
        Crowd({"a": "kite"})
    crowd = Crowd({"a": "top"})
    with pytest.raises(InputError, match="no camera 'b'"):
        crowd.step(0, {"b": np.zeros((9, 9, 3), np.uint8)})
    with pytest.raises(InputError, match="uint8"):
        crowd.step(0, {"a": np.zeros((9, 9, 3))})


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [h.lower().replace(" ", "-") for h in headings], (page, anchor)
