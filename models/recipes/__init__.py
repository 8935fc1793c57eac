"""One recipe for each paper: what its model predicts, for whom, and from what."""

from models.recipes.he import HE

RECIPES = {recipe.name: recipe for recipe in (HE,)}
