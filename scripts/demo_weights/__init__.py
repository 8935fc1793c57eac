"""What the scripts that train the demo's networks share."""
