"""Road and rail networks from OpenStreetMap files, and matching legs to them. Import it only with a network."""

from mobsim.engine.diary.roads.access import TRANSIT
from mobsim.engine.diary.roads.cache import load_network
from mobsim.engine.diary.roads.matching import match_legs
from mobsim.engine.diary.roads.network import Network
from mobsim.engine.diary.roads.routes import Route
from mobsim.engine.diary.roads.transit import ends_at_stops, transit_shares

__all__ = ["TRANSIT", "Network", "Route", "ends_at_stops", "load_network", "match_legs", "transit_shares"]
