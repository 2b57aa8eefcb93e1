import json

import pytest


@pytest.fixture
def put(tmp_path):
    """Writes text, bytes or JSON to a new file."""

    def write(content, name="ann.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write
