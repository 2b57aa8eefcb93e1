"""Emission factors."""

from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from mobsim.settings.section import Section

_TRAINS = {"AT": 15.1, "CH": 7.0, "DE": 40.8, "FR": 12.5, "IT": 74.7}
_Country = Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z]{2}$")]


class Co2(Section):
    """Life-cycle grams per passenger-km: Mobitool v3.0, as tabulated by pledge4future/co2calculator."""

    walk_g_per_km: float = Field(0, ge=0)
    bike_g_per_km: float = Field(5.6, ge=0)
    ebike_g_per_km: float = Field(11.3, ge=0)
    car_g_per_km: float = Field(186.4, ge=0)
    ecar_g_per_km: float = Field(89.8, ge=0)
    motorcycle_g_per_km: float = Field(163.6, ge=0)
    bus_g_per_km: float = Field(133.8, ge=0)
    tram_g_per_km: float = Field(42.8, ge=0)
    subway_g_per_km: float = Field(42.8, ge=0)
    """Taken to be a tram's."""
    train_g_per_km: float | None = Field(None, ge=0)
    """One factor for all trains. Unset, the next two settings choose it by the countries along each ride."""
    train_g_per_km_in: dict[_Country, Annotated[float, Field(ge=0)]] = Field(_TRAINS)
    """By country code. What you give is added to these."""
    train_general_g_per_km: float = Field(40.8, ge=0)
    """For any other country: Germany's, as the middle of the range from 7.0 to 74.7."""
    ferry_g_per_km: float = Field(112.9, ge=0)
    """The British government's average, from the same table."""
    plane_g_per_km: float = Field(263.0, ge=0)

    @field_validator("train_g_per_km_in")
    @classmethod
    def _added(cls, given: dict[str, float]) -> dict[str, float]:
        return _TRAINS | given

    def g_per_km(self, mode: str, country: str | None = None) -> float | None:
        """The factor of a mode in a country, or None if the mode has none."""
        if mode == "train" and self.train_g_per_km is None:
            return self.train_g_per_km_in.get(country or "", self.train_general_g_per_km)
        factor: float | None = getattr(self, f"{mode}_g_per_km", None)
        return None if factor is None else float(factor)
