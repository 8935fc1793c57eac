"""One recipe for each paper: what its model predicts, for whom, and from what."""

from models.recipes.child_pugh import CHILD_PUGH
from models.recipes.fibrosis import FIBROSIS
from models.recipes.hcc_survival import HCC_SURVIVAL
from models.recipes.he import HE
from models.recipes.pancreatitis import PANCREATITIS

RECIPES = {recipe.name: recipe for recipe in (HE, FIBROSIS, CHILD_PUGH, HCC_SURVIVAL, PANCREATITIS)}
