"""Reads the manifest of an output folder, which may be damaged or someone else's."""

import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from .library import MANIFEST, MANIFEST_FORMAT

_KEY_TYPES = {"generator": str, "prefix": str, "files": dict, "kernels": list}


def read_manifest(folder: Path, fix: str) -> dict[str, Any]:
    """Returns the folder's manifest. An error gives the cause, and then the advice in `fix`."""
    path = folder / MANIFEST

    def damaged(cause: str) -> InputError:
        return InputError(
            f"{path}: this is not a manifest of fieldsmith's, or it is damaged: {cause}.\n{fix}"
        )

    try:
        if path.exists() and not path.is_file():
            raise damaged("it is not a regular file")
        manifest = json.loads(path.read_bytes())
        json.dumps(manifest, ensure_ascii=False).encode()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.\n{fix}") from None
    except UnicodeError:
        raise damaged("it holds text that is not valid Unicode") from None
    except (ValueError, RecursionError):
        raise damaged("it is cut short or is not JSON") from None
    if not isinstance(manifest, dict) or "format" not in manifest:
        raise damaged('it has no "format"')
    if manifest["format"] != MANIFEST_FORMAT:
        raise InputError(
            f"{path}: format {manifest['format']!r} is unknown to this version.\n"
            f"Upgrade fieldsmith. {fix}"
        )
    for key, kind in _KEY_TYPES.items():
        if not isinstance(manifest.get(key), kind):
            raise damaged(f'"{key}" is missing or has the wrong type')
    for name, digest in manifest["files"].items():
        if not name or "\0" in name or not isinstance(digest, str):
            raise damaged(f'the entry {json.dumps(name)[:80]} of "files" is no path with a digest')
    return manifest
