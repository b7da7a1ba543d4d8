from django import template

from workspaces.regions.relocation.views import situation

register = template.Library()
register.simple_tag(situation, name="moves_of")
