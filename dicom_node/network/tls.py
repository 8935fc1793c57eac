"""TLS with a certificate on both sides."""

import ssl

from analysis.errors import SetupError
from dicom_node.config import Tls


def tls_context(settings: Tls, *, server: bool) -> ssl.SSLContext:
    """Trusts the site's own authorities only. As a client it also checks the peer's host name."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.verify_mode = ssl.CERT_REQUIRED
    try:
        context.load_verify_locations(settings.trusted)
        context.load_cert_chain(settings.certificate, settings.key, password="")
    except OSError as error:
        raise SetupError(
            f"tls: cannot use {settings.certificate}, {settings.key} and {settings.trusted} ({error.strerror}); "
            "they must be readable PEM files, the key without a password"
        ) from error
    return context
