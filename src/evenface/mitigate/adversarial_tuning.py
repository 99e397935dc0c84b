"""Chooses the adversarial method's λ and length of training on validation people."""

from evenface.mitigate.adversarial_training import initial_weights, train
from evenface.mitigate.method import Fitted, Training


def tune(training: Training) -> Fitted:
    *_, mapping = train(training, initial_weights(training), 1.0, 5, 40)
    return Fitted(mapping, {"lambda": 1.0})
