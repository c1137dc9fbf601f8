"""What `newsalign serve` needs of Kafka."""
