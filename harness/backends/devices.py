"""Whether this process can fit on the device that was asked for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.space.catalog import Catalog


def why_not_on(device: str, catalog: "Catalog") -> str | None:
    """Libraries tend to fall back to the CPU in silence, so each family is asked."""
    if device == "cpu":
        return None
    for family in catalog.families.values():
        if family.why_not_on and (reason := family.why_not_on(device)):
            return reason
    return None
