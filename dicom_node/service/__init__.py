"""The running node: its worker, dispatcher, outbox and ticks."""
