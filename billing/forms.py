from django import forms

from billing.models import MOST_SEATS, Plan


class OrderForm(forms.Form):
    plan = forms.ModelChoiceField(Plan.objects.all())
    seats = forms.IntegerField(min_value=1, max_value=MOST_SEATS)
