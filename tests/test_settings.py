"""What settings say of themselves."""

from mobsim.detectors import list_settings
from mobsim.settings import Settings

DETECTOR = '''
from pydantic import Field
from mobsim.detectors import Section

class Shared(Section):
    weeks: int = 4
    """How far back
    to look."""

class Mine:
    class Settings(Shared):
        limit: float = Field(3, description="Given.")
        silent: bool = False
        share: float = 0.5
        """Its own."""

    def judge(self, history): ...
'''


def test_a_detectors_file_describes_its_settings_by_docstrings(tmp_path):
    (tmp_path / "mine.py").write_text(DETECTOR)
    choice = Settings().with_detector(f"{tmp_path / 'mine.py'}:Mine").detector
    described = {each.name: each.description for each in list_settings(choice)}
    assert described == {"weeks": "How far back\nto look.", "limit": "Given.", "silent": "", "share": "Its own."}
