"""Tell what a file is from its first bytes, whatever its name."""

import json
import re
from typing import Literal

from .common import IN_PYTHON, Unusable

HEAD_BYTES = 512

_OLD_PT = rb"\x80[\x02-\x05](\x95.{8})?\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
_OTHER_PROGRAM = "Open it with the library that wrote it, and save its tensors with save_state."
_SIGNATURES = {
    rb"(\./\./@PaxHeader|sys_info)\0": "it is a tar archive, as the first versions of torch.save "
    f"wrote. {IN_PYTHON} If another program wrote it, unpack it.",
    rb"\x80[\x02-\x05]": "it is a plain pickle, as pickle.dump writes, and reading one runs its "
    "code. If you trust it, open it in Python with pickle.load and save its tensors with "
    "save_state.",
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar": "it is a compressed file or a tar "
    "archive. Unpack it, and load the checkpoint inside.",
    rb"GGUF": f"it is a GGUF file. {_OTHER_PROGRAM}",
    rb"\x89HDF": f"it is an HDF5 file. {_OTHER_PROGRAM}",
    rb"\x93NUMPY": f"it is a NumPy array. {_OTHER_PROGRAM}",
    rb"\x08.\x12\x07pytorch": "it is an ONNX model: a program, not a state dict. Run it with an "
    "ONNX runtime, or save model.state_dict() instead.",
}


def format_of(head: bytes) -> Literal["pt", "old pt", "safetensors", "json"]:
    """The format of a file that begins with `head`. Any other file is named in the error."""
    if not head:
        raise Unusable("the file is empty. Download, copy or save it again.")
    # Safetensors starts with a length, whose low bytes can look like any other signature.
    if head[4:8] == bytes(4) and head[8:].lstrip().startswith(b"{"):
        return "safetensors"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "pt"
    if re.match(_OLD_PT, head, re.DOTALL):
        return "old pt"
    for signature, message in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise Unusable(message)
    text = head.decode(json.detect_encoding(head), errors="replace").lstrip(" \t\r\n")
    if text.startswith("version https://git-lfs"):
        raise Unusable(
            "it is a Git LFS pointer, not the file that it points to. Run `git lfs pull`, or "
            "download the file itself."
        )
    if re.match(r"<[!?a-zA-Z]", text):
        raise Unusable(
            "it is an HTML or XML page, probably an error or a sign-in page saved by a failed "
            "download. Download the file again from its direct link."
        )
    if not text or text.startswith(("{", "[")):
        return "json"
    if text.startswith(("//", "/*", "```")):
        raise Unusable("it starts with a comment or a code fence, which JSON forbids. Remove it.")
    if head[8:10] == b'{"' and not text[:8].isprintable():
        return "safetensors"  # with an absurd header size, which the reader reports
    raise Unusable(
        f"expected a .pt, safetensors or JSON checkpoint, found a file that starts with "
        f"{repr(head[:24])[1:]}. Check the path, or download the file again."
    )
