"""The reports of the models that give a stage."""
