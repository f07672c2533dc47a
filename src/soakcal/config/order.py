"""The campaign's `order` section: how soaks and steps are arranged."""

from soakcal.config.fields import Section


class OrderSettings(Section):
    repeats: bool = True
    """Repeat the extreme and the reference temperatures in separate soaks."""
