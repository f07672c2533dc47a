"""Tell a shipped profile from a user's own, which may have the same name."""

from soakcal.config.connection import Profile
from soakcal.config.document import Document
from soakcal.config.validate import validate
from soakcal.core.files import shipped


def is_shipped(profile: Profile) -> bool:
    """Only then does a strict simulator of the instrument exist."""
    paths = {path.stem: path for path in shipped("hardware_profiles").glob("*.yaml")}
    if profile.name not in paths:
        return False
    document = Document(paths[profile.name])
    document.data["name"] = profile.name
    same_driver = document.data["driver"] == getattr(profile, "driver", None)
    return same_driver and validate(document, type(profile)) == profile
