"""Content hashes, the same in every process and on every machine."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Hash bytes and JSON values."""
    hasher = hashlib.blake2b(digest_size=16)
    for part in parts:
        content = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        hasher.update(len(content).to_bytes(8) + content)
    return hasher.hexdigest()


def seed_from(*parts: object) -> int:
    return int(digest(*parts), 16) % 2**31
