"""Public files in a download folder, each checked and with a receipt."""

from catgrid.downloads.files import File, Receipt, fetch, is_settled

__all__ = ["File", "Receipt", "fetch", "is_settled"]
