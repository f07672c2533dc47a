"""Judge each unit: transducer figures, uncertainty budget and verdict. Pure."""

from soakcal.assessment.results import Assessment, UnitAssessment

__all__ = ["Assessment", "UnitAssessment"]
