"""Reports that show in a notebook."""

import html
import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """A page of HTML that works offline."""

    page: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.page, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.page)}"></iframe>'
