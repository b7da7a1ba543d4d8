from django import template

from workspaces.relocation.pages import situation

register = template.Library()
register.simple_tag(situation, name="moves_of")
