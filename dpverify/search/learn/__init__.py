"""Learns, from samples on two inputs, events that tell the inputs apart."""
