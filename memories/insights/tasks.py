from celery import shared_task


@shared_task
def roll_up() -> None:
    pass
