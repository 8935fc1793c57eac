"""Downloading the official weights. Only `weights fetch` does this; a running node never does."""

from collections.abc import Callable
from pathlib import Path

import httpx

from analysis.errors import TryLater

TIMEOUT_SECONDS = 60


def download(url: str, target: Path, progress: Callable[[int, int | None], None]) -> None:
    """`progress` is told the bytes so far, and the total if the server gives one."""
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            total = int(response.headers.get("content-length", 0)) or None
            with target.open("wb") as stream:
                for chunk in response.iter_bytes():
                    stream.write(chunk)
                    progress(response.num_bytes_downloaded, total)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
        raise TryLater(
            f"Cannot download {url}: {cause}. On a host without internet, use `hepanode weights import`"
        ) from error
