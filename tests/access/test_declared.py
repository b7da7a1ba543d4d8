from tests.access.routes import all_routes


def test_every_route_declares_a_rule():
    routes = list(all_routes())

    assert len(routes) > 50
    assert [route.regex for route in routes if not all(route.rules.values())] == []
