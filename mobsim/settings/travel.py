"""Settings of mode detection and map matching."""

from pathlib import Path

from pydantic import Field

from mobsim.settings.section import Section


class Modes(Section):
    model: Path | None = None
    """A model that `mobsim train modes` wrote. Unset, the shipped one."""
    max_interval_s: float = Field(200, gt=0)
    """Travel whose fixes are mostly farther apart than this is only `walk`, `bike`, `motorised` or `plane`."""
    min_flight_m: float = Field(80_000, gt=0)
    """A leg that covers this much at over 400 km/h is a flight. A shorter one is only if many fixes show that speed."""
    memory_strength: float = Field(15, ge=0, le=1000)
    """How far a person's earlier rides can tip the odds of a mode. 0 judges each ride alone."""


class Roads(Section):
    network: Path | None = None
    """OSM file that legs are matched to (`--network`)."""
    radius_m: float = Field(70, gt=0, le=500)
    """A fix farther than this from its route is an outlier, or off the network."""
    min_matched_share: float = Field(0.5, gt=0, le=1)
    """A leg with less of its length or of its fixes on the network is unmatched, and keeps its GPS geometry."""
    max_step_m: float = Field(30_000, gt=0)
    """No route is guessed between fixes that are farther apart."""
    spacing_m: float = Field(15, ge=0)
    """Fixes are thinned to this spacing before they are matched."""
    noise_m: float = Field(25, gt=0)
    """Errors of GPS and map up to about this size are usual; larger ones count as outliers."""
    fix_weight_m: float = Field(150, ge=0)
    """How strongly a fix attracts the route. This and the next three are costs, in metres of detour."""
    turn_m: float = Field(20, ge=0)
    """Cost of a right-angle turn."""
    u_turn_m: float = Field(150, ge=0)
    """Cost of turning back on the same road."""
    leave_m: float = Field(330, ge=0)
    """Cost of leaving the network, and of rejoining it."""
    off_network_ratio: float = Field(2, gt=1)
    """Cost of a metre off the network, such as across a hole in the map."""
    beam_m: float = Field(500, gt=0, le=5000)
    """Routes that cost this much more than the best so far are given up. Larger is slower."""
    transit_radius_m: float = Field(30, gt=0, le=500)
    """A fix this close to rails or a bus route counts as on them, as evidence for the mode."""
