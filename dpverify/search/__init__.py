"""The search for a witness. Only `certify` is trusted; the rest proposes."""
