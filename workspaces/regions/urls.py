from django.urls import path

from workspaces.regions import pages

urlpatterns = [path("w/<name:workspace>/settings/residency/", pages.residency, name="residency")]
