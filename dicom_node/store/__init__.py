"""What the node keeps in its data folder."""
