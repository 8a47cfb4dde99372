"""How a network is trained: the optimiser, its schedule and what is done to the text."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from charcnn.errors import UserError, choose
from charcnn.models.presets import preset

STORED_NAMES = {  # the keys that cards have for these fields
    "learning_rate": "rate",
    "muon_learning_rate": "muon_rate",
    "weight_decay": "decay",
    "batch_size": "batch",
    "label_smoothing": "smoothing",
}


@dataclass(frozen=True)
class Recipe:
    """The defaults here are the quick recipe. A preset lists only what it changes."""

    optimiser: str = "muon"  # "muon" (with Adam for what is not a hidden matrix), "adam" or "sgd"
    learning_rate: float = 1e-3  # of Adam or SGD
    muon_learning_rate: float = 0.02
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: float = 0.03
    schedule: str = "anneal"  # "anneal", "halving" or "constant"
    epochs: int = 6
    min_steps: int = 300  # a small data set gets more epochs, until it has had this many steps
    batch_size: int = 128
    label_smoothing: float = 0.05
    crop: float = 0.0  # the share of rows cut to a random piece, so that short text is familiar
    join: float = 0.0  # the share of rows joined to others of their class, so long text is too
    balance: bool = True  # logit adjustment for rare classes
    lower: bool = True  # lower-case the text for a learnt vocabulary
    quick_start: bool = True  # see Network.quick_start
    gaussian: float | None = None  # start every weight from a Gaussian of this deviation
    window: int = 1  # keep the middle epoch of the run of this many whose worst is best

    def pace(self, step: int, steps_per_epoch: int) -> float:
        """The share of the full learning rate to use at a step."""
        if self.schedule == "halving":  # Zhang and LeCun: every 3 epochs, 10 times
            return 0.5 ** min(step // steps_per_epoch // 3, 10)
        if self.schedule == "anneal":  # a short warm-up, a plateau, then a straight line to zero
            total = self.epochs * steps_per_epoch
            return min((step + 1) / min(20, total), 1, (total - step) / (0.7 * total))
        return 1

    def stored(self) -> dict[str, Any]:
        return {STORED_NAMES.get(name, name): value for name, value in asdict(self).items()}


# Neither paper does any of these things.
PLAIN = Recipe(
    quick_start=False,
    min_steps=0,
    label_smoothing=0,
    balance=False,
    lower=False,
    weight_decay=0,
    schedule="constant",
)


def recipe_for(
    arch: str, name: str, epochs: int | None, rows: int, crop: float | None = None
) -> Recipe:
    """An architecture's recipe, with its epochs and batch size settled for this many rows."""
    chosen = preset(arch)
    recipes = {"default": Recipe(**chosen.recipe)}
    if chosen.paper is not None:
        recipes["paper"] = replace(PLAIN, **chosen.paper)
    recipe = choose(f"{arch} recipe", name, recipes)
    if epochs is not None and epochs < 1:
        raise UserError("Train for at least 1 epoch.")
    if crop is not None:
        if not 0 <= crop <= 1:
            raise UserError("The share of rows to crop must be from 0 to 1.")
        recipe = replace(recipe, crop=crop)
    if recipe.min_steps:  # few rows learn better in smaller batches
        recipe = replace(recipe, batch_size=min(recipe.batch_size, max(rows // 50, 16)))
    enough = -(-recipe.min_steps * recipe.batch_size // rows)
    return replace(recipe, epochs=epochs or max(recipe.epochs, min(enough, 100)))
