"""For each recipe, how its model is trained and validated: the steps of `learning` and `report`, composed."""
