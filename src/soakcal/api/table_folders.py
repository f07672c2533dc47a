"""A folder's `tables/`: which export to judge by, and keeping failed units out of them all."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from soakcal.api.verifications import fingerprint
from soakcal.calibration.results import Calibration
from soakcal.config.export import ExportSettings
from soakcal.core.errors import InputError
from soakcal.core.files import read_bytes
from soakcal.exporter import (
    Compensator,
    Export,
    best_readable,
    build_tables,
    export_tables,
    read_tables,
)
from soakcal.exporter.folder import MANIFEST, MAX_BYTES, digest, read_manifest


@dataclass(frozen=True)
class TableFolder:
    """One export, with what it takes to make the same tables again."""

    path: Path
    target: str
    settings: ExportSettings
    identities: dict[str, str]
    """Of the calibration that each table was made from, by serial number."""
    digests: dict[str, str]
    skipped: dict[str, str]

    def changed_files(self) -> list[str]:
        return [
            name
            for name, written in self.digests.items()
            if not (self.path / name).is_file()
            or digest(read_bytes(self.path / name, MAX_BYTES)) != written
        ]

    def withheld(
        self, calibration: Calibration, serials: Collection[str]
    ) -> dict[str, Compensator]:
        """The tables that these units would have here, had they not been skipped."""
        wanted = self.skipped.keys() & set(serials)
        if not wanted:
            return {}
        others = (self.identities.keys() | self.skipped.keys()) - wanted
        return build_tables(self._lot(calibration), self.settings, self.target, others)

    def rewrite(
        self, calibration: Calibration, withdraw: Mapping[str, str], restore: Collection[str]
    ) -> Export | None:
        """None where nothing has to change, or where the other units' tables would change too."""
        refused = {s: why for s, why in self.skipped.items() if s not in restore}
        refused |= {s: why for s, why in withdraw.items() if s in self.identities}
        if refused == self.skipped or not self._is_reproducible(calibration):
            return None
        return export_tables(self._lot(calibration), self.target, self.settings, self.path, refused)

    def _is_reproducible(self, calibration: Calibration) -> bool:
        """Not so if a table was edited, is of another model, or came from the user's template."""
        try:
            found = read_tables(self.path)
        except InputError:
            return False
        lot = self._lot(calibration)
        built = build_tables(lot, self.settings, self.target, self.skipped)
        return found.keys() == built.keys() and all(
            fingerprint(unit, found[unit.serial]) == fingerprint(unit, built[unit.serial])
            for unit in lot.units
            if unit.serial in built
        )

    def _lot(self, calibration: Calibration) -> Calibration:
        """Integer scaling depends on which units were exported together."""
        named = self.identities.keys() | self.skipped.keys()
        units = tuple(unit for unit in calibration.units if unit.serial in named)
        return replace(calibration, units=units, unfitted=())


def table_folders(folder: Path) -> Iterator[TableFolder]:
    for path in sorted(each.parent for each in folder.glob(f"tables/*/{MANIFEST}")):
        manifest = read_manifest(path) or {}
        try:
            settings = ExportSettings.model_validate(manifest["settings"])
            target, skipped = manifest["target"], dict(manifest["skipped"])
            identities = {unit["serial"]: unit["identity"] for unit in manifest["units"]}
        except (ValueError, LookupError, TypeError):
            continue  # not an export of soakcal's
        yield TableFolder(path, target, settings, identities, manifest["files"], skipped)


def table_folder(folder: Path, target: str | None) -> Path | None:
    """That of this target if there is one, and otherwise the one nearest to firmware."""
    if target and (folder / "tables" / target / MANIFEST).is_file():
        return folder / "tables" / target
    return best_readable(folder / "tables")


def withheld_tables(
    calibration: Calibration, place: Path, serials: Collection[str]
) -> dict[str, Compensator]:
    found = (each for each in table_folders(place.parent.parent) if each.path == place)
    return next((each.withheld(calibration, serials) for each in found), {})
