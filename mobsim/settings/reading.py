"""Settings of the readers."""

from mobsim.settings.section import Section


class Reading(Section):
    pass
