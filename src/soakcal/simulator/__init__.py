"""The simulated bench: physics, and instruments that speak the real protocols."""

from soakcal.simulator.bench import SimulatedBench

__all__ = ["SimulatedBench"]
