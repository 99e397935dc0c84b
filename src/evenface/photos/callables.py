"""The user's own encoder, as a Python callable from a batch of crops to their vectors."""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.core.plugins import instance_of, returned_vectors, running
from evenface.core.vectors import unit
from evenface.photos.responses import TOLERANCE, fingerprint, sample_crops

if TYPE_CHECKING:
    from evenface.photos.images import Pixels
    from evenface.photos.networks import Preprocessing

# Half precision rounds differently in a batch of another size, so batches may differ by more than machines.
_BATCH_TOLERANCE = 4 * TOLERANCE


def checked_callable(given: Any, name: str) -> Any:
    """Gives the user's function, or an instance of their class, if it can be called."""
    function = instance_of(given, name)
    if not callable(function):
        raise InputError(
            f"the encoder {name} cannot be called",
            "Give a function from crops to vectors.",
            code="not-callable",
        )
    return function


class CallableEncoder:
    """Wraps the user's encoder, and checks what it returns. Call it from one thread, with RGB crops.

    `sha256` is of its exact response to the test crops, and `fingerprint` allows for rounding.
    """

    def __init__(self, function: Any, name: str, given: "Preprocessing") -> None:
        if given.mean or given.std:
            raise InputError(
                f"the encoder {name} is handed bytes, unscaled",
                "Leave out --mean and --std, and scale the pixels in your own code.",
                code="fixed-preprocessing",
            )
        self._function = checked_callable(function, name)
        self._who = f"the encoder {name}"
        self.size = given.size or (112, 112)
        self.channels = given.channels or "rgb"
        self.dimension = 0  # unknown until its first answer

        crops = list(sample_crops(*self.size))
        responses = self._respond(crops)
        self.dimension = responses.shape[1]
        self.sha256 = hashlib.sha256(responses.tobytes()).hexdigest()
        self.fingerprint = fingerprint(responses)
        self._check_responses(crops, responses)

    def _check_responses(self, crops: list["Pixels"], responses: Floats) -> None:
        """Refuses an encoder that ignores the test crops, or whose vectors depend on their batch."""
        if not responses.any():
            raise InputError(
                f"{self._who} returned only zeros for the test crops, so it cannot be told apart from other "
                "encoders",
                "Encode every crop, without looking for a face in it.",
                code="encoder-gives-zeros",
            )
        again = [4, 3]  # a smaller batch, in another order
        repeated = self._respond([crops[row] for row in again])
        if np.linalg.norm(repeated - responses[again], axis=1).max() > _BATCH_TOLERANCE:
            raise InputError(
                f"{self._who} gave one crop two different vectors, in two batches",
                "Turn off dropout and batch statistics (in PyTorch, call model.eval()), and keep the order.",
                code="encoder-varies",
            )

    def __call__(self, crops: Sequence["Pixels"], names: Sequence[str]) -> Floats:
        """Encodes a batch of crops. `names` are their photos' in errors."""
        batch = np.stack([crop if self.channels == "rgb" else crop[..., ::-1] for crop in crops])
        handed = f"It is handed a NumPy array of uint8, of shape {batch.shape}, in {self.channels.upper()}."
        with running(self._who, handed):
            returned = self._function(np.ascontiguousarray(batch))
        vectors = returned_vectors(returned, len(crops), self.dimension or None, self._who)
        finite = np.isfinite(vectors).all(axis=1)
        if not finite.all():
            name = names[int(finite.argmin())]
            raise InputError(
                f"{self._who} returned NaN or infinity for {name}",
                "Return finite numbers, or all zeros for a face that it cannot encode.",
                code="encoder-not-finite",
                photo=name,
            )
        return vectors

    def preprocessing(self) -> str:
        """Says how the encoder is fed, as part of its identity."""
        return f"{self.size[0]}x{self.size[1]} {self.channels}"

    def _respond(self, crops: Sequence["Pixels"]) -> Floats:
        return unit(self(crops, ["a test crop"] * len(crops)))
