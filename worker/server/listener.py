"""A connection for waitress that does not make its loop spin."""

from waitress.channel import HTTPChannel


class QuietChannel(HTTPChannel):
    """Leaves the sending to the thread that answers, until it has finished or must wait.

    waitress's own channel asks to write while that thread holds its buffer. The loop then spins
    and keeps the GIL from the thread, and under load the server answers a tenth as many requests.
    """

    def writable(self) -> bool:
        is_sending_itself = (
            self.requests and self.total_outbufs_len <= self.adj.outbuf_high_watermark
        )
        return self.will_close or (not is_sending_itself and super().writable())
