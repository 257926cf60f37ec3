import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "analyze_text.py"


def call(**request):
    return subprocess.run([sys.executable, "-B", str(SCRIPT)], input=json.dumps(request),
                          capture_output=True, encoding="utf-8", env={**os.environ, "SKILLMCP_PROGRAM": "missing-program"})


def analyze(text):
    return json.loads(call(text=text).stdout)


class AnalyzeTest(unittest.TestCase):
    def check(self, key, cases):
        for text, expected in cases.items():
            with self.subTest(text):
                self.assertEqual(analyze(text)[key], expected)

    def test_characters_are_what_a_reader_sees(self):
        self.check("characters", {
            "": 0, "か\u3099e\u0301": 2, "葛\U000e0100𠮷": 2, "ｶﾞｷﾞ": 2, "a b\u3000c\r\n": 5,
            "👩\u200d👩\u200d👧👍🏽❤\ufe0f1\ufe0f\u20e3": 4, "🇯🇵🇫🇷": 2, "a\u200db": 2, "\u1112\u1161\u11ab": 1})
        self.check("characters_without_spaces", {"a b\u3000c\t\n": 3})

    def test_japanese_sentences(self):
        self.check("sentences", {
            "晴れた。行く？　行こう！！": 3, "彼は「待て。行くな！」と言った。私は止まった。": 2,
            "「おはよう。」「遅いよ。」": 2, "「行こう。」彼は立った。": 2, "「行こう。」と彼は言った。": 1,
            "締切（延長はない。注意！）を守る。": 1, "「『まだ。』と聞いた。」と話す。": 1, "それは……違う。でも……": 2,
            "値は３．１４である．誤差は0.5だ．": 2, "本当!?すごい!": 2, "えっ！と驚いた。": 1, "楽しい！😊": 1,
            "「閉じ忘れた。次の文。": 2, "１．はじめに": 1, "詳細はhttps://example.com/a?b=1を見る。以上。": 2})

    def test_english_sentences(self):
        self.check("sentences", {
            "The Dr. paid 3.50 for it, e.g. Fig. 2. Was it fair? Yes!": 3, "See https://example.com/a.B?c=1. Then go.": 2,
            "It opens at 9 a.m. The U.S. Senate does not.": 2, '"Why?" she asked. "Stop." He did.': 3,
            "Wait... what? I said no. Leave.": 3, "Ask A. B. Example about v1.2.3 or a@example.com today.": 1,
            "Bring pens, ink, etc. and paper (see p. 4).": 1, "1. First item\n2. Second item": 2,
            "I can't. Nobody can.": 2, "(It was late.) We left.": 2})

    def test_paragraphs(self):
        self.check("paragraphs", {
            " \n": 0, "一つ目。\n二つ目。\n\n\n三つ目。": 3, "\u3000春が来て、\n花が咲いた。\n\u3000夏が来た。": 2,
            "はじめに\n本文です。": 2, "あ" * 30 + "\n続きです。": 1, "「行く」\n「うん」": 2,
            "One line is\nwrapped here.\nSo is this.\n\nAnother.": 2, "# Title\nText.\n```\na\n\nb\n```\n---": 2})

    def test_long_sentences_have_their_line(self):
        found = analyze("短い。\n" + "あ" * 80 + "。\n\nFine.\n" + "Word " * 35 + "end.")["long_sentences"]
        self.assertEqual([(s["line"], s.get("characters"), s.get("words")) for s in found], [(2, 81, None), (5, None, 36)])

    def test_mixed_style_names_the_minority(self):
        self.assertEqual(analyze("晴れです。出かけました（徒歩）。\n風は強かった。")["style"], {
            "desu_masu": 2, "da_dearu": 1, "mixed": True, "minority": [{"line": 2, "text": "風は強かった。"}]})
        self.assertFalse(analyze("「寒い。帰る。」と言いました。ご覧ください。\n- 傘を持つ。\n「もう春だ。」")["style"]["mixed"])

    def test_files(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "原稿.txt")
            for encoding in ("utf-8", "utf-8-sig", "utf-16"):
                path.write_bytes("一行目。\r\n二行目。".encode(encoding))
                self.assertEqual(json.loads(call(path=str(path)).stdout), analyze("一行目。\n二行目。"))
            for content, expected in [("a\n日本語".encode("cp932"), "Line 2 .*UTF-8"), (b"PK\x03\x04", "Office")]:
                path.write_bytes(content)
                self.assertRegex(call(path=str(path)).stderr, expected)
            self.assertIn("list_files", call(path=folder).stderr)

    def test_needs_one_input(self):
        for done in (call(), call(text="a", path="b")):
            self.assertEqual((done.returncode, done.stderr), (1, "Give either text or path.\n"))
