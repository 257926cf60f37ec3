"""Embed the local images of an HTML file as data URLs, in place.

Usage: embed_images.py DECK.html

Images that are already embedded stay unchanged, so the script can run again after each edit.
If an image cannot be embedded, the script names it, changes nothing and exits with status 1.
"""

from __future__ import annotations

import argparse
import base64
import html
import re
import shutil
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

MIME_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".ico": "image/x-icon",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
# The attributes that make a browser load a file, other than style. The key is the tag.
URL_ATTRIBUTES = {
    "img": ("src", "srcset"),
    "image": ("href", "xlink:href"),
    "video": ("src", "poster"),
    "source": ("src", "srcset"),
    "object": ("data",),
    **dict.fromkeys(("audio", "embed", "iframe", "script"), ("src",)),
}
# An attribute that is deleted. An edit renames src to this, because it cannot quote a whole data URL.
REPLACED_ATTRIBUTE = "data-replaced"
ATTRIBUTE_PATTERN = re.compile(r"""([^\s=/<>]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
# A comment or a string is matched so that a url() inside it is skipped.
CSS_TOKEN_PATTERN = re.compile(
    r"""/\*.*?\*/|"[^"\n]*"|'[^'\n]*'|\burl\(\s*("[^"]*"|'[^']*'|[^\s)]*)\s*\)""", re.IGNORECASE | re.DOTALL
)


def remove_quotes(value: str) -> str:
    return value[1:-1] if value.startswith(('"', "'")) else value


class ImageEmbedder(HTMLParser):
    """Rewrites the references in tags and style sheets. Text, comments and scripts stay unchanged."""

    def __init__(self, source: str, base_directory: Path) -> None:
        super().__init__()
        self.source = source
        self.base_directory = base_directory
        self.line_offsets = [0, *(match.end() for match in re.finditer("\n", source))]
        self.output_parts: list[str] = []
        self.copied_length = 0
        self.is_in_style = False
        self.embedded_count = 0
        self.errors: list[str] = []

    def embed_images(self) -> str:
        """Return the source with its images embedded, and add the references that failed to self.errors."""
        self.feed(self.source)
        self.close()
        return "".join(self.output_parts) + self.source[self.copied_length :]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.is_in_style = tag == "style"
        url_attributes = URL_ATTRIBUTES.get(tag, ())
        if tag == "link" and {"stylesheet", "icon"} & set((dict(attrs).get("rel") or "").lower().split()):
            url_attributes = ("href",)

        def rewrite_attribute(match: re.Match[str]) -> str:
            name = match[1].lower()
            value = html.unescape(remove_quotes(match[2]))
            new_value = value
            if name == REPLACED_ATTRIBUTE:
                return ""
            if name in url_attributes:
                new_value = self.embed_reference(value)
            elif name == "style":
                new_value = self.rewrite_css(value)
            return match[0] if new_value == value else f'{match[1]}="{html.escape(new_value)}"'

        original = self.get_starttag_text() or ""
        self.replace_token(original, ATTRIBUTE_PATTERN.sub(rewrite_attribute, original))

    def handle_endtag(self, tag: str) -> None:
        self.is_in_style = False

    def handle_data(self, data: str) -> None:
        if self.is_in_style:
            self.replace_token(data, self.rewrite_css(data))

    def replace_token(self, original: str, replacement: str) -> None:
        """Replace original, which starts at the position of the parser."""
        line_number, column = self.getpos()
        start = self.line_offsets[line_number - 1] + column
        self.output_parts += [self.source[self.copied_length : start], replacement]
        self.copied_length = start + len(original)

    def rewrite_css(self, css: str) -> str:
        def rewrite_token(match: re.Match[str]) -> str:
            reference = remove_quotes(match[1] or "")
            data_url = self.embed_reference(reference)
            return match[0] if data_url == reference else f"url({data_url})"

        return CSS_TOKEN_PATTERN.sub(rewrite_token, css)

    def embed_reference(self, reference: str) -> str:
        """Return the data URL of the image at reference, or reference itself if it needs no file or has an error."""
        if reference.strip().lower().startswith(("data:", "#")) or not reference.strip():
            return reference
        try:
            data_url = self.build_data_url(reference.strip())
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self.errors.append(f"line {self.getpos()[0]}: {reference[:200]}: {cause}")
            return reference
        self.embedded_count += 1
        return data_url

    def build_data_url(self, reference: str) -> str:
        url = urlsplit(reference)
        if url.netloc:
            raise ValueError("it is on the network; use a local image, or remove it")
        path = self.base_directory / (url2pathname(url.path) if url.scheme == "file" else unquote(url.path))
        if not path.is_file() and (self.base_directory / reference).is_file():
            path = self.base_directory / reference  # The name contains an unescaped "#", "?" or "%".
        mime_type = MIME_TYPES.get(path.suffix.lower())
        if mime_type is None:
            raise ValueError("it is not one image file; put its content in the HTML file, or remove it")
        return f"data:{mime_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def replace_file(path: Path, content: bytes) -> None:
    """Replace the content of path atomically, and keep its permissions."""
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        draft_path = Path(directory, "draft")
        draft_path.write_bytes(content)
        shutil.copymode(path, draft_path)
        draft_path.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="the HTML file")
    path: Path = parser.parse_args().path.resolve()
    try:
        embedder = ImageEmbedder(path.read_bytes().decode("utf-8", "surrogateescape"), path.parent)
        content = embedder.embed_images().encode("utf-8", "surrogateescape")
        if embedder.errors:
            sys.exit("\n".join([f"{path} is unchanged, because these cannot be embedded:", *embedder.errors]))
        if embedder.embedded_count:
            replace_file(path, content)
    except OSError as error:
        sys.exit(f"cannot update {path}: {error.strerror}; pass the absolute path that write_file returned")
    print(f"Images embedded: {embedder.embedded_count}. {path} has {len(content):,} bytes and needs no other file.")


if __name__ == "__main__":
    main()
