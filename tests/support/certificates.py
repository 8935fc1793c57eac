"""A certificate authority for one test."""

from tests.support.outside import run


def issue(folder, name):
    """A [tls] section for a certificate for 127.0.0.1, from the authority in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)

    def make(stem, *more):
        files = ("-keyout", folder / f"{stem}.key", "-out", folder / f"{stem}.crt")
        run(
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-subj",
            f"/CN={stem}",
            *files,
            *more,
            check=True,
        )

    if not (folder / "ca.crt").exists():
        make("ca", "-addext", "keyUsage=keyCertSign")
    signed = ("-CA", folder / "ca.crt", "-CAkey", folder / "ca.key")
    make(name, *signed, "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    return {
        "certificate": folder / f"{name}.crt",
        "key": folder / f"{name}.key",
        "trusted": folder / "ca.crt",
    }
