"""Runs before the body of a compiled package, which is `argument`, so that `python -m` finds code in its modules."""

import _frozen_importlib_external as external
import sys
from types import CodeType, ModuleType

package: ModuleType = globals()["argument"]


class ExtensionFileLoader(external.ExtensionFileLoader):
    def source_loader(self, name: str) -> external.SourceFileLoader:
        return external.SourceFileLoader(name, self.path.removesuffix(external.EXTENSION_SUFFIXES[0]) + ".py")

    def get_code(self, name: str) -> CodeType | None:  # type: ignore[override]
        try:
            return self.source_loader(name).get_code(name)
        except OSError:
            return None


for folder in getattr(package, "__path__", ()):
    sys.path_importer_cache[folder] = external.FileFinder(
        folder,
        (ExtensionFileLoader, external.EXTENSION_SUFFIXES),
        (external.SourceFileLoader, external.SOURCE_SUFFIXES),
        (external.SourcelessFileLoader, external.BYTECODE_SUFFIXES),
    )
