"""Transport modes: paths are cut into pieces, boosted trees judge them, and the pieces are joined into legs."""

from mobsim.engine.diary.modes.columns import mode_columns
from mobsim.engine.diary.modes.splitting import Guesses, selected_model, split_by_mode

__all__ = ["Guesses", "mode_columns", "selected_model", "split_by_mode"]
