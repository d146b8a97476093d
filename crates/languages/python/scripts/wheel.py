"""Opens a wheel, and packs it again under the tags of the interpreter that runs this.

wheel.py unpack WHEEL FOLDER
wheel.py pack WHEEL FOLDER OUTPUT    prints the name that the new wheel must have
"""

import base64
import csv
import hashlib
import io
import sys
import sysconfig
import zipfile
from pathlib import Path


def metadata_folder(folder: Path) -> Path:
    found = [path.parent for path in folder.glob("*.dist-info/WHEEL")]
    if len(found) != 1:
        sys.exit("it must hold exactly one .dist-info/WHEEL")
    return found[0]


def unpack(wheel: Path, folder: Path) -> None:
    if wheel.stem.count("-") not in (4, 5):
        sys.exit("its name must be NAME-VERSION-PYTHON-ABI-PLATFORM.whl")
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            path = Path(archive.extract(member, folder))
            if member.external_attr >> 16 & 0o100 and path.is_file():
                path.chmod(0o755)
    metadata_folder(folder)


def pack(wheel: Path, folder: Path, output: Path) -> None:
    version = "cp{}{}".format(*sys.version_info)
    tag = "-".join([version, version, sysconfig.get_platform().replace("-", "_").replace(".", "_")])
    metadata = metadata_folder(folder)
    lines = (metadata / "WHEEL").read_text("utf-8").splitlines()
    kept = [line for line in lines if line and not line.lower().startswith(("tag:", "root-is-purelib:"))]
    (metadata / "WHEEL").write_text("\n".join([*kept, "Root-Is-Purelib: false", f"Tag: {tag}", ""]), "utf-8")

    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    files = [path for path in folder.rglob("*") if path.is_file()]
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(files, key=lambda path: (metadata in path.parents, path)):
            # The old record's signatures go with it.
            if path.parent == metadata and path.stem == "RECORD":
                continue
            name, content = path.relative_to(folder).as_posix(), path.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            archive.write(path, name)
            rows.writerow([name, f"sha256={digest}", len(content)])
        rows.writerow([f"{metadata.name}/RECORD", "", ""])
        archive.writestr(f"{metadata.name}/RECORD", record.getvalue())
    print(f"{wheel.stem.rsplit('-', 3)[0]}-{tag}.whl", end="")


if __name__ == "__main__":
    try:
        (unpack if sys.argv[1] == "unpack" else pack)(*map(Path, sys.argv[2:]))
    except (OSError, UnicodeError, zipfile.BadZipFile) as error:
        sys.exit(str(error))
