from django.apps import AppConfig


class TeamworkConfig(AppConfig):
    name = "memories.teamwork"

    def ready(self) -> None:
        from memories.actions import withdrawing
        from memories.teamwork.tickets.withdrawing import (
            claimed_by,
            filed_by,
            restore_tickets,
            withdraw_tickets,
        )

        withdrawing.on_preview.update({"Tickets closed": filed_by, "Tickets freed": claimed_by})
        withdrawing.on_withdrawal.append(withdraw_tickets)
        withdrawing.on_restoring.append(restore_tickets)
