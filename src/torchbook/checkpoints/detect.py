"""Tell what a file is from its first bytes, whatever its name."""

import json
from typing import Literal

from .common import Unusable

HEAD_BYTES = 512
_OLD_MAGIC = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"


def format_of(head: bytes) -> Literal["pt", "old pt", "safetensors", "json"]:
    """The format of a file that begins with `head`."""
    if not head:
        raise Unusable("the file is empty. Download, copy or save it again.")
    # Safetensors starts with a length, whose low bytes can look like any other signature.
    if head[4:8] == bytes(4) and head[8:].lstrip().startswith(b"{"):
        return "safetensors"
    if head.startswith(b"PK"):
        return "pt"
    if head.startswith(b"\x80"):
        if _OLD_MAGIC in head[:23]:
            return "old pt"
        raise Unusable(
            "it is a plain pickle, as pickle.dump writes, and reading one runs its code. If you "
            "trust it, open it in Python with pickle.load and save its tensors with save_state."
        )
    text = head.decode(json.detect_encoding(head), errors="replace").lstrip(" \t\r\n")
    if not text or text.startswith(("{", "[")):
        return "json"
    if text.startswith("version https://git-lfs"):
        raise Unusable("it is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    if text.startswith("<"):
        raise Unusable("it is an HTML page, as a failed download leaves. Download it again.")
    raise Unusable(
        f"expected a .pt, safetensors or JSON checkpoint, found a file that starts with "
        f"{repr(head[:24])[1:]}. Unpack it if it is compressed, or open it with what wrote it."
    )
