"""A real SMTP server on loopback."""

import email
import email.policy

from aiosmtpd.controller import Controller

from tests.support.server import free_port, wait_for


class Mailbox:
    def __init__(self, port=None):
        self.messages = []
        self._server = Controller(self, hostname="127.0.0.1", port=port or free_port())
        self.url = f"smtp://127.0.0.1:{self._server.port}"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *exception):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def text_for(self, address):
        return wait_for(
            lambda: [one.get_body(["plain"]).get_content() for one in self.messages if one["To"] == address]
        )[-1]
