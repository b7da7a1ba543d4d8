from django import forms

from billing.models import MOST_SEATS, Plan


class OrderForm(forms.Form):
    plan = forms.ModelChoiceField(Plan.objects.all())
    seats = forms.IntegerField(min_value=1, max_value=MOST_SEATS)


class ConfirmationForm(OrderForm):
    quoted_at = forms.IntegerField(min_value=0, max_value=2**40)
    seen = forms.CharField(max_length=400)
