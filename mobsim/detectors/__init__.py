"""Change detectors. Everything that a plug-in needs can be imported from here."""

from mobsim.detectors.fitting import TrainingPerson
from mobsim.detectors.guard import DetectorError, ask
from mobsim.detectors.loading import DetectorSetting, list_settings, load_detector, sensitivity_of
from mobsim.detectors.protocol import HISTORY_WEEKS, Detector, History
from mobsim.model.frames.verdict import Anomaly, Band, Change, Evidence, Score, Trace, Verdict
from mobsim.model.frames.week import Day, Week
from mobsim.settings.section import Section

__all__ = [
    "HISTORY_WEEKS",
    "Anomaly",
    "Band",
    "Change",
    "Day",
    "Detector",
    "DetectorError",
    "DetectorSetting",
    "Evidence",
    "History",
    "Score",
    "Section",
    "Trace",
    "TrainingPerson",
    "Verdict",
    "Week",
    "ask",
    "list_settings",
    "load_detector",
    "sensitivity_of",
]
