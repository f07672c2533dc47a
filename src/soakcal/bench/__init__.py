"""Perform a schedule: settle, measure, recover, and leave the bench safe."""
