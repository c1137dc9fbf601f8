"""Reaching Kafka: clients, logins, topics and transactions."""
