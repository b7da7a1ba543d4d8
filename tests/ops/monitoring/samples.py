from prometheus_client.parser import text_string_to_metric_families


def total(page, name, **labels):
    """The sum of a metric's samples that have those labels, or None if there is none."""
    values = [
        sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
        if sample.name == f"teamlore_{name}" and labels.items() <= sample.labels.items()
    ]
    return sum(values) if values else None
