"""How far a download has come, for another thread to show."""

downloading: dict[str, float] = {}  # the share done, by repository


def download_note() -> str:
    return "; ".join(f"Downloading {name}: {min(share, 1):.0%}" for name, share in list(downloading.items()))
