"""Numbers as people read them."""

from datetime import date

from django.template.defaultfilters import date as format_date

from memories.insights.figures import Number, Unit

NO_DATA = "No data"
TIME_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s"))


def exact(value: Number, unit: Unit = Unit.COUNT) -> str:
    if value is None:
        return NO_DATA
    if unit == Unit.SHARE:
        return _percentage(value)
    if unit == Unit.SECONDS:
        size, name = time_unit(value)
        return f"{_trimmed(value / size)} {name}"
    return f"{value:,.0f} ms" if unit == Unit.MILLISECONDS else f"{value:,.0f}"


def brief(value: Number, unit: Unit = Unit.COUNT, *, above: int = 100_000) -> str:
    if value is None or unit != Unit.COUNT or value < above:
        return exact(value, unit)
    size, sign = (10**6, "M") if value >= 999_950 else (10**3, "k")
    return f"{_trimmed(value / size)}{sign}"


def time_unit(seconds: float) -> tuple[int, str]:
    return next((unit for unit in TIME_UNITS if seconds >= unit[0]), TIME_UNITS[-1])


def days(first: date, last: date) -> str:
    if first == last:
        return format_date(last, "j M Y")
    return (
        f"{format_date(first, 'j M' if first.year == last.year else 'j M Y')} – {format_date(last, 'j M Y')}"
    )


def _percentage(share: float) -> str:
    """Nearly none is not none, and nearly all is not all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{_trimmed(share * 100)}%"


def _trimmed(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")
