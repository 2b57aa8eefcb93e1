"""Road and rail networks from OpenStreetMap files, and matching legs to them. Import it only with a network."""

from mobsim.roads.access import TRANSIT
from mobsim.roads.cache import load_network
from mobsim.roads.matching import match_legs
from mobsim.roads.network import Network
from mobsim.roads.routes import Route
from mobsim.roads.transit import transit_shares

__all__ = ["TRANSIT", "Network", "Route", "load_network", "match_legs", "transit_shares"]
