from django import template

from memories.insights.views.page import Board

register = template.Library()


@register.simple_tag
def board_link(board: Board, route: str = "", **changed: object) -> str:
    return board.link(route, **changed)
