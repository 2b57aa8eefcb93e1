"""A baseline: offline segmentation by the library ruptures, run again each week."""

from pydantic import Field

from mobsim.detectors import History, Section, Verdict
from mobsim.detectors.weekly import read_series, spread
from mobsim.support.errors import InputError


class Ruptures:
    """Speaks when the best segmentation of the weeks since the last change, by a linear kernel, has a break."""

    class Settings(Section):
        penalty: float = Field(25, gt=0, examples=[8, 12, 15, 20, 25, 30, 35, 40])
        """What a break must save, in squared standard deviations over all features."""
        min_weeks: int = Field(2, ge=1, le=3)
        """The shortest segment."""

    def __init__(self, settings: Settings) -> None:
        try:
            from ruptures import KernelCPD
        except ImportError:
            raise InputError(
                "The detector ruptures needs a library. Install mobsim with the extra [ruptures]."
            ) from None
        self.settings, self._search = settings, KernelCPD

    def judge(self, history: History) -> Verdict:
        if not (series := read_series(history)):
            return Verdict()
        # Steps between weeks give a scale that a change hardly inflates.
        scale = spread((series.values[1:] - series.values[:-1]) / 2**0.5)
        search = self._search("linear", min_size=self.settings.min_weeks)
        *breaks, _ = search.fit_predict(series.values / scale, pen=self.settings.penalty)
        return Verdict(series.change(int(breaks[-1]), "The weeks fall into segments") if breaks else None)
