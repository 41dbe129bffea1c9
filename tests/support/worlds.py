"""Made-up vectors that behave as a model's do: classes are clusters, and each text is a little off its class."""

import numpy as np

from coldshot.classifier.in_memory import images_of
from coldshot.classifier.recommended import fit
from coldshot.methods.arrays import unit
from coldshot.methods.examples import Examples
from coldshot.methods.recommended.zero_shot import Texts
from coldshot.methods.table import recommended_method
from coldshot.methods.task import Task


class World:
    def __init__(self, seed=0, classes=8, width=48, text_error=0.9, noise=1.1, templates=3):
        self.random, self.count, self.noise = np.random.default_rng(seed), classes, noise
        self.centres, self.shared = self.draw(classes, width), self.draw(2, width)
        meant = self.centres + text_error * self.draw(classes, width) + 2 * self.shared[0]
        self.vectors = (meant + 0.3 * self.draw(templates, classes, width)).reshape(-1, width)
        self.members = {"templates": np.arange(len(self.vectors)).reshape(templates, classes)}
        self.texts = Texts.of(self.vectors, self.members, [], 50.0)
        self.classes = self.texts.mixture.classes

    def draw(self, *shape):
        return (self.random.normal(size=shape) / shape[-1] ** 0.5).astype(np.float32)

    def images(self, sizes):
        """Unit vectors and their labels, with so many of each class."""
        labels = np.arange(self.count).repeat(sizes)
        spread = self.noise * self.draw(len(labels), self.centres.shape[1])
        return unit(self.centres[labels] + spread + 2 * self.shared[1]), labels

    def head(self, examples=None, proportions=None, images=None):
        """That of the method that takes all of these."""
        method = recommended_method(bool(examples), images is not None)
        return fit(method, self.texts, examples, None if images is None else images_of(images), proportions)

    def task(self, examples, scale=50.0):
        return Task(self.classes, scale, {}, 0, 0, None, self.texts.mixture.prompts, lambda: examples)

    def examples(self, sizes, views=3):
        images, labels = self.images(sizes)
        return Examples.of(images[:, None] + 0.1 * self.draw(len(images), views, images.shape[1]), labels)


def top1(logits, labels):
    return 100 * (logits.argmax(axis=1) == labels).mean()
