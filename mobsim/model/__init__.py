"""What every part speaks of: table schemas, week frames, weeks and geodesy."""

import zoneinfo

# Zone rules come from the tzdata package alone. The system's may be older, and differ between machines.
zoneinfo.reset_tzpath(())
