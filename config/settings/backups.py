"""Where backups go when they leave the machine."""

from config import regions as _regions
from config.environment import read
from config.ops.backups.remote.places import NONE as _NONE
from config.ops.backups.remote.places import Place

BACKUP_PASSWORD = read("TEAMLORE_BACKUP_PASSWORD")
BACKUP_REMOTE_DAYS = read("TEAMLORE_BACKUP_REMOTE_DAYS")
BACKUP_CHECK_DAYS = read("TEAMLORE_BACKUP_CHECK_DAYS")

# A region never takes the main place for its own: that may be in another part of the world.
_chosen = {_regions.DEFAULT: read("TEAMLORE_BACKUP_REMOTE")} | {
    each.name: read(_regions.variable(each.name, "BACKUP_REMOTE"))
    for each in _regions.declared()
    if not each.is_in_control
}
BACKUP_REMOTES: dict[str, Place] = {name: one for name, one in _chosen.items() if isinstance(one, Place)}
# The databases whose backups the operator takes off the machine by other means.
BACKUPS_COPIED_OTHERWISE = {
    name for name, one in _chosen.items() if (one or _chosen[_regions.DEFAULT]) == _NONE
}
