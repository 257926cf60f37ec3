from harness import ToolTest

SALES = 'id,店舗,amount\n001,東京,1200\n002,"大阪\n北",-200\n003,東京,500\n'


class ProfileTest(ToolTest):
    script = "profile_csv.py"

    def save(self, content):
        (self.workspace / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return "a.csv"

    def profile(self, content, **options):
        return self.result(path=self.save(content), **options)

    def column(self, *cells, delimiter=";"):
        return self.profile(f"k{delimiter}v\n" + "".join(f'x{delimiter}"{cell}"\n' for cell in cells))["columns"][1]

    def test_types_and_statistics(self):
        self.assertEqual(self.profile(SALES)["columns"], [
            {"name": "id", "type": "text", "missing": 0, "distinct": 3, "top": [["001", 1], ["002", 1], ["003", 1]]},
            {"name": "店舗", "type": "text", "missing": 0, "distinct": 2, "top": [["東京", 2], ["大阪\n北", 1]]},
            {"name": "amount", "type": "number", "missing": 0, "min": -200, "max": 1200, "sum": 1500, "mean": 500,
             "median": 500, "stdev": 700}])

    def test_every_way_of_saving_gives_the_same_columns(self):
        expected = self.profile(SALES)["columns"]
        padded = "id,店舗,amount,,\n001,東京,1200,,\n002,\"大阪\n北\",-200,,\n003,東京,500,,\n,,,,\n\n"
        for content in [SALES.encode("utf-8-sig"), SALES.replace(",", "\t").encode("utf-16"),
                        ("\ufeff" + SALES).encode("utf-16-be"), SALES.replace("\n", "\r\n"), SALES.replace("\n", "\r"),
                        SALES.replace(",", ";"), "sep=|\n" + SALES.replace(",", "|"), padded, f"```csv\n{SALES}```\n"]:
            with self.subTest(content):
                self.assertEqual(self.profile(content)["columns"], expected)
        self.assertEqual(self.profile(SALES.replace(",", "|"), delimiter="|")["columns"], expected)

    def test_title_and_total_are_left_out_with_a_note(self):
        result = self.profile("売上表,,\n作成,2024-04-01,\n\n" + SALES + "合計,,1500\n")
        self.assertEqual((result["rows"], result["columns"][2]["sum"]), (3, 1500))
        self.assertRegex(" ".join(result["notes"]), "売上表.*line 9 as a total")

    def test_row_of_units_is_left_out_with_a_note(self):
        result = self.profile("item,price,weight\n,（円）,[kg]\ntea,500,2\n")
        self.assertEqual((result["rows"], result["columns"][1]["sum"]), (1, 500))
        self.assertIn("line 2 as a row of units", result["notes"][0])

    def test_numbers_as_people_format_them(self):
        for cells, total in [(("1,234,567", "1,000"), 1235567), (("¥1,200", "３，０００円", "\\100"), 4300),
                             (("(5)", "▲5", "−5", "-$5", "$-5", "5-"), -30), (("12.5%", "７％"), 19.5),
                             (("1.234,5 €", "1,500 €"), 1236), (("1\u00a0234", "1'000"), 2234),
                             (("0.1", "0.2"), 0.3), (("1.5E+03", "0"), 1500)]:
            with self.subTest(cells):
                self.assertEqual(self.column(*cells)["sum"], total)

    def test_codes_stay_text(self):
        for cells in [("123", "００７"), ("1234567890123456789",), ("03-1234-5678",), ("1.2.3",), ("①", "②")]:
            self.assertEqual(self.column(*cells)["type"], "text", cells)

    def test_ambiguity_is_shown_unless_the_file_settles_it(self):
        self.assertEqual([r["sum"] for r in self.column("1.234", "2.000")["readings"]], [3.234, 3234])
        self.assertEqual([r["min"] for r in self.column("01/02/2024")["readings"]], ["2024-02-01", "2024-01-02"])
        self.assertEqual(self.profile("a;b\n1.234;0,5\n")["columns"][0]["sum"], 1234)
        self.assertEqual(self.column("1,234", delimiter=",")["sum"], 1234)
        self.assertEqual(self.column("01/02/2024", "13/02/2024")["min"], "2024-02-01")

    def test_dates(self):
        for cell in ("2024/4/1 9:30", "２０２４年４月１日", "1-Apr-24", "April 1, 2024", "2024-04-01T09:30:00+09:00"):
            self.assertEqual(self.column(cell)["min"], "2024-04-01", cell)
        self.assertIn("Excel dates", self.profile("date\n45383\n")["notes"][0])

    def test_gaps_and_stray_text_are_counted_apart(self):
        column = self.column("1", "2", "3", "", "N/A", "about 4")
        self.assertEqual((column["sum"], column["missing"]), (6, 2))
        self.assertEqual(column["unreadable"], {"count": 1, "examples": [{"line": 7, "value": "about 4"}]})
        self.assertEqual(self.column("NA", "JP")["missing"], 0)

    def test_ragged_rows_and_awkward_names(self):
        result = self.profile(SALES + "004,札幌\n005,札幌,1,200\n")
        self.assertEqual(result["ragged_rows"]["examples"], [{"line": 6, "cells": 2}, {"line": 7, "cells": 4}])
        self.assertEqual([c["name"] for c in self.profile("a,a,\n1,2,3\n")["columns"]], ["a", "a (2)", "column 3"])

    def test_legacy_encoding_is_asked_for(self):
        content = ("name\n" + "plain\n" * 3000 + "㈱髙\n").encode("cp932")
        self.assertRegex(self.failure(path=self.save(content)), "Line 3002 .*encoding.*cp932.*cp1252")
        self.assertEqual(self.profile(content, encoding="Shift_JIS")["columns"][0]["top"][1], ["㈱髙", 1])

    def test_unusable_input(self):
        self.assertIn(".xlsx", self.failure(path=self.save(b"PK\x03\x04rest")))
        self.assertIn("empty", self.failure(path=self.save("\n")))
        self.assertIn("line 2 is never closed", self.failure(path=self.save('a,b\n1,"x\n2,y\n'), quotes="strict"))
        self.assertIn("no encoding", self.failure(path="a.csv", encoding="japanese-excel"))
        self.assertIn("one character", self.failure(path="a.csv", delimiter="comma"))
        self.assertIn("list_files", self.failure(path="absent.csv"))

    def test_large_file_marks_what_is_estimated(self):
        text, number = self.profile("k,v\n" + "".join(f"k{n},{n}\n" for n in range(30_001)))["columns"]
        self.assertEqual((text["distinct_at_least"], number["sum"]), (10_000, 450_015_000))
        self.assertAlmostEqual(number["median_estimate"], 15_000, delta=300)
