import pint
import pytest

from soakcal.core.estimate import round_to_uncertainty
from soakcal.core.units import UNITS, convert

IN_PINT = {
    "m/s2": "m/s**2",
    "kg/m3": "kg/m**3",
    "g/cm3": "g/cm**3",
    "microstrain": "ppm",
    "degC/min": "delta_degC/min",
    "degF/min": "delta_degF/min",
}


def test_every_unit_converts_as_pint_does():
    registry = pint.UnitRegistry()
    first_of_kind = {}
    for name, unit in UNITS.items():
        base = first_of_kind.setdefault(unit.kind, name)
        expected = registry.Quantity(12.5, IN_PINT.get(name, name)).m_as(IN_PINT.get(base, base))
        assert convert(12.5, name, base) == pytest.approx(expected, rel=1e-12), name


@pytest.mark.parametrize(
    ("value", "uncertainty", "expected"),
    [
        (0.799234, 0.000876, ("0.79923", "0.00088")),
        (893411.5, 3260, ("893400", "3300")),
        (-0.00001, 0.0996, ("0.00", "0.10")),
        (1.23456e-9, 4.56e-12, ("1.2346e-09", "4.6e-12")),
    ],
)
def test_values_are_rounded_to_two_figures_of_their_uncertainty(value, uncertainty, expected):
    assert round_to_uncertainty(value, uncertainty) == expected
