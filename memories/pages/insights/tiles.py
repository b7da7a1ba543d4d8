"""What `<c-figure>` shows: a number, and how it has changed."""

from dataclasses import dataclass

from memories.insights.figures import Figure, Number, Unit
from memories.pages.insights import formats


@dataclass(frozen=True)
class Change:
    text: str
    icon: str = ""
    tone: str = ""
    # For screen readers, which do not see the arrow.
    direction: str = ""


@dataclass(frozen=True)
class Tile:
    label: str
    text: str
    definition: str
    has_data: bool = True
    is_estimate: bool = False
    change: Change | None = None
    note: str = ""
    # Where a click on it leads, and where its rows are.
    url: str = ""
    rows_url: str = ""
    is_chosen: bool = False


def change(figure: Figure, now: Number, before: Number) -> Change | None:
    if now is None or before is None:
        return None
    if now == before:
        return Change("No change")
    if figure.unit == Unit.SHARE:
        text = f"{abs(now - before) * 100:.1f} pt"
    elif before:
        percent = abs(now / before - 1) * 100
        text = f"{percent:,.0f}%" if percent >= 1 else "<1%"
    else:
        text = formats.brief(now, figure.unit)
    direction = "up" if now > before else "down"
    tone = {1: "good", -1: "bad", 0: ""}[figure.better * (1 if now > before else -1)]
    return Change(text, f"arrow-{direction}", tone, direction)
