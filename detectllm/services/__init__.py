"""What the portal, the workers and the commands do. Services own the transactions."""
