from django.urls import path

from memories.pages.teamwork import activity

urlpatterns = [path("activity/", activity.activity, name="activity")]
