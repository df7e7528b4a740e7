"""What a mechanism imports: the decorator, claims, neighbours and secure noise."""
