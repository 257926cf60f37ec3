import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "embed_images.py"
DATA_URL = "data:image/png;base64,cGl4ZWxz"


class EmbedImagesTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.deck = self.directory / "発表 #1.html"
        for name in ("a.png", "図 #1&2.png"):
            (self.directory / name).write_bytes(b"pixels")

    def run_script(self, content):
        self.deck.write_bytes(content)
        command = [sys.executable, "-B", SCRIPT, self.deck]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    def test_each_kind_of_reference_is_embedded_and_other_bytes_stay(self):
        template = (
            "<p>日本語 &amp; a.png</p>\r\n<style>\r\n/* url(no.png) */ p {{ background: url({}) }}</style>\r\n"
            "<IMG alt='src=\"no.png\"' SRC={}><img src={}><img src={}>\n<svg><image href={}/></svg>"
            '<p style="background: url({})"><pre>url(no.png) &lt;img src="no.png"&gt;</pre>'
            '<!-- <img src="no.png"> --><script>"<img src=no.png>"</script><a href="https://example.com/">a</a>'
        )
        file_url = (self.directory / "a.png").as_uri()
        references = ["'a.png'", "a.png", '"図 %231&amp;2.png"', '"図 #1&2.png"', f'"{file_url}"', "&quot;a.png&quot;"]
        result = self.run_script(template.format(*references).encode() + b"\xff")
        expected = template.format(DATA_URL, *[f'"{DATA_URL}"'] * 4, DATA_URL).encode() + b"\xff"
        self.assertIn("Images embedded: 6.", result.stdout)
        self.assertEqual(self.deck.read_bytes(), expected)

    def test_second_run_embeds_only_the_new_image(self):
        result = self.run_script(f'<img src="{DATA_URL}"><img src="{self.directory}/a.png">'.encode())
        self.assertIn("Images embedded: 1.", result.stdout)
        self.assertEqual(self.deck.read_text(), f'<img src="{DATA_URL}">' * 2)

    def test_replaced_image_is_deleted(self):
        self.run_script(b'<img src="a.png" data-replaced="data:image/png;base64,b2xk">')
        self.assertEqual(self.deck.read_text(), f'<img src="{DATA_URL}" >')

    def test_failed_references_are_named_and_the_file_is_unchanged(self):
        content = b'<img src="a.png">\n<img src="no.png">\n<script src="//example.com/a.js"></script>'
        content += b'<link rel="stylesheet" href="a.css">'
        result = self.run_script(content)
        self.assertEqual(result.returncode, 1)
        for message in ("line 2: no.png: No such file", "line 3: //example.com/a.js: it is on the network", "a.css"):
            self.assertIn(message, result.stderr)
        self.assertEqual(self.deck.read_bytes(), content)
