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
        return f"{_trimmed(value * 100)}%"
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


def _trimmed(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")
