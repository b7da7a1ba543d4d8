"""What the access walk names in this area's addresses."""


def samples(team, person, short_id):
    return {}
