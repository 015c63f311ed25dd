"""Finding public data in the data folder, and fetching what is missing."""

import os
import ssl
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mors_core.errors import MorsError
from mors_tools.cache import HOME
from mors_tools.files.paths import replacing


class Remote(NamedTuple):
    url: str
    sha256: str | None


def data_folder(given: str | Path | None) -> Path:
    return Path(given or os.environ.get("MORS_DATA_DIR") or HOME / "data").expanduser()


def _cause(error: BaseException) -> str:
    """The first cause in plain words. `requests` wraps it in several other errors."""
    while error.__context__ is not None:
        error = error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the site's certificate was refused: {error.verify_message}"
    return getattr(error, "strerror", None) or str(error)


def fetch(remote: Remote, target: Path) -> Path:
    """Download a file unless it is there. A failed or damaged download leaves nothing behind."""
    if target.is_file():
        return target
    import pooch

    try:
        # Not `pooch.retrieve`, whose files only their owner can read.
        with replacing(target) as scratch:
            pooch.HTTPDownloader(progressbar=True)(remote.url, scratch, None)
            if remote.sha256 not in (None, pooch.file_hash(scratch)):
                raise OSError("its checksum is wrong")
    except OSError as error:
        raise MorsError(
            f"Could not download {remote.url} ({_cause(error)}). Fetch it yourself and save it as "
            f"{target}, or point --data-dir at a folder that has it."
        ) from None
    return target


@contextmanager
def unpacked(
    remote: Remote, folder: Path, needed: Iterable[str], optional: Iterable[str] = ()
) -> Iterator[Path]:
    """A folder with the needed files: this one, or a passing copy from the archive beside it."""
    needed = list(needed)
    if all((folder / name).is_file() for name in needed):
        yield folder
        return
    archive = fetch(remote, folder.with_name(f"{folder.name}.zip"))
    # The data folder may be read-only, so nothing is unpacked into it.
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(archive) as bundle:
                found = [one for one in optional if f"{folder.name}/{one}" in bundle.namelist()]
                bundle.extractall(scratch, [f"{folder.name}/{name}" for name in needed + found])
        except (zipfile.BadZipFile, KeyError, EOFError, zlib.error):
            raise MorsError(
                f"{archive} is cut short or is not the right archive. Delete it to have it "
                f"downloaded again, or replace it with {remote.url}."
            ) from None
        yield Path(scratch, folder.name)
