"""Opening a certificate of any format."""

from pathlib import Path
from typing import Any

from verify.kernel.checker import CERTIFICATE_FORMAT, Certificate, load_certificate
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.files import read_json
from verify.kernel.rules import Context


def read_certificate(path: Path, context: Context | None = None) -> Certificate:
    data = read_json(path, CERTIFICATE_FORMAT)
    try:
        return load_certificate(migrate_certificate(data, context or Context()))
    except InvalidInput as error:
        raise InvalidCertificate(f"{path}: {error}") from None


def migrate_certificate(data: dict[str, Any], context: Context) -> dict[str, Any]:
    """The same certificate in the present format. `context` holds the code that it names."""
    if data.get("format") != 1:
        return data
    return data | {"format": 2}
