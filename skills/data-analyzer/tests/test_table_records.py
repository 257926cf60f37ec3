import random

from table_case import TableTestCase


class QuoteTest(TableTestCase):
    def test_stray_quotes_do_not_merge_rows(self):
        pairs = [
            ('"Best of', '12" single'),
            ('"Best of', 'single 12"'),
            ('"Best of', "D"),
            ('"Best" of', 'a "b" c'),
            ('"', '"'),
        ]
        for first, second in pairs:
            for template in ("title,qty⏎A,1⏎{},2⏎C,3⏎{},4⏎E,5", "no,title,qty⏎1,{},1⏎2,B,2⏎3,C,3⏎4,D,4⏎5,{},5"):
                for delimiter in ("→", ",", ";"):
                    self.assert_table(template.replace(",", delimiter).format(first, second), 5, 15, "quotes")
        self.assert_table('a→b→qty⏎"Best of→12"→1⏎x→y→2', 2, 3)
        self.assert_table('title→artist⏎"Best of→A⏎B→B⏎12"→C', 3, None)

    def test_stray_quotes_beside_quoted_cells(self):
        for row in (
            '"He said "hi", ok",x',
            '"Hello, world" she said,x',
            '"12" single, red",x',
            '"Best of,"a, b"',
            r'"a \"b\", c",x',
        ):
            self.assert_table(f'a,b,qty⏎x,y,1⏎{row},2⏎"p, q",z,"1,000"', 3, 1003)

    def test_valid_multi_line_cells_are_one_cell(self):
        self.assert_table('id,address,qty⏎1,"12 Main St⏎Springfield, IL",5⏎2,"a ""b""⏎⏎c",6', 2, 11)
        self.assert_table('name→memo→qty⏎Al→"one⏎two"→5⏎Bo→x→6', 2, 11)
        self.assert_table('qty,address⏎5,"12 Main St⏎Springfield, IL"⏎6,x', 2, 11)
        self.assert_table('name,address⏎Al,"12 Main St⏎Springfield, IL"', 1, None, "quotes")
        self.assert_names('"店舗⏎名","売上⏎(円)"⏎新宿,1', "店舗\n名,売上\n(円)", 1)

    def test_quotes_parameter_overrides_detection(self):
        self.assert_table('title,qty⏎"A,1⏎B",2', 1, 2, quotes="strict")
        self.assert_table('a,b⏎"x,p⏎y",q', 2, None, quotes="literal")
        self.assert_error("a,b", "quotes must be", quotes="none")

    def test_random_text_gives_a_profile_or_an_error_message(self):
        generator = random.Random(2)
        tokens = [
            *',,,,⏎⏎⏎"→; ',
            "Total",
            "合計",
            "a",
            "amount",
            "date",
            "1",
            "200",
            "2026",
            "2026-04-01",
            "※",
            "円",
            "²",
            "-",
        ]
        for _ in range(500):
            text = "".join(generator.choices(tokens, k=generator.randint(1, 30)))
            parameters = generator.choice([{}, {}, {"header_rows": generator.randint(0, 3)}, {"header_line": 2}])
            with self.subTest(text, **parameters):
                try:
                    self.assertLessEqual(self.profile_table(text, **parameters)["rows"], text.count("⏎") + 1)
                except SystemExit as error:
                    self.assertRegex(str(error), "is empty|No row starts")


class DelimiterTest(TableTestCase):
    def test_declared_and_detected_delimiters(self):
        for text in ("sep=;⏎a;b⏎x;1,5⏎y;2", '"sep=→"⏎a→b⏎x→1.5⏎y→2', "a|b⏎x|1.5⏎y|2", "|a|b|⏎|---|---|⏎|x|1.5|⏎|y|2|"):
            self.assert_table(text, 2, 3.5)

    def test_one_column_of_numbers_with_commas(self):
        self.assert_table("price⏎1,5⏎2,25", 2, 3.75, "delimiter")
        self.assert_table("金額⏎1,200⏎300⏎1,000,000", 3, 1001500, "delimiter")

    def test_ragged_rows(self):
        self.assert_table("region,amount⏎East,1,200⏎West,300", 2, 1500, "quotes")
        self.assert_table("region,amount⏎East,$1,200.50⏎West,$1,000,000", 2, 1001200.5)
        self.assert_table("region,amount⏎East,1,200⏎West,300", 2, 301, quotes="strict")
        self.assert_table("name,qty,amount⏎Al,1,10⏎Smith, John,2,20⏎Bo,3,30", 3, 60, "Joined")
        self.assert_table("name,qty,amount⏎Al,1,10⏎Bo,2,20,late⏎Cy,3⏎Di,4,40,9", 4, 70, "ragged")
        self.assert_table("name,qty,amount⏎Al,1,10⏎Bo,2,200,300⏎Cy,3,30", 3, 40, "ambiguous")
