"""The three figures of the FairFront slides, in-sample and held-out."""

from fairbound.studies.slides.study import Slides, slides

__all__ = ["Slides", "slides"]
