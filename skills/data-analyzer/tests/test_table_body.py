import random

from table_case import TableTestCase

SALES = "region,amount⏎East,10⏎West,20"


class TotalRowTest(TableTestCase):
    def test_total_labels_above_and_below_the_rows(self):
        labels = (
            "Total|TOTAL|Totals|Total:|Grand Total|Subtotal|Sub-total|Sum|**Total**|Total (USD)|"
            "Total sales|All regions|Total for 2026|Overall|Gesamt|Ｔｏｔａｌ|"
            "合計|合　計|【合計】|総計|総合計|小計|計|合計（税込）|合計金額|総数|全体|全国|4月計|売上合計|"
        )
        for label in labels.split("|"):
            self.assert_table(f"{SALES}⏎{label},30", 2, 30, "keep_lines")
            self.assert_table(f"region,amount⏎{label},30⏎East,10⏎West,20", 2, 30, "keep_lines")

    def test_total_label_in_any_column(self):
        for row in ("Total,,,30", ",Total,,30", ",,合計,30", "3,計,,30", ",,,30", "Total,2 items,-,30"):
            self.assert_table(f"No,date,item,amount⏎1,2026-04-01,tea,10⏎2,2026-04-02,rice,20⏎{row}", 2, 30)
        self.assert_table("amount,region⏎10,East⏎20,West⏎30,Total", 2, 30)
        self.assert_table("a,b,note⏎1,10,⏎2,20,⏎3,30,total", 2, 30)
        self.assert_table("name,city⏎Al,Rome⏎Bo,Oslo⏎Total,2", 2, None)
        self.assert_table("amount⏎10⏎20⏎Total: 30", 2, 30)

    def test_subtotals(self):
        cases = [
            ("region,amount⏎East,10⏎East,20⏎East Total,30⏎West,5⏎West Total,5⏎Grand Total,35", 3, 35),
            ("region,amount⏎East,10⏎East,20⏎East Total,31⏎West,5⏎West Total,5⏎Grand Total,35", 3, 35),
            ("region,amount⏎East,10⏎West,5⏎West,7⏎West Total,12⏎North,1", 4, 23),
            ("city,amount⏎A,10⏎B,20⏎Total North,30⏎C,1⏎D,2⏎Total South,3⏎Total,33", 4, 33),
            ("city,amount⏎A,10⏎B,20⏎Total North,30⏎C,5⏎Total South,5⏎Total,35", 3, 35),
            ("city,amount⏎A,5⏎Total North,5⏎B,10⏎C,20⏎Total South,30", 3, 35),
            ("city,amount⏎Total,33⏎North total,30⏎A,10⏎B,20⏎South total,3⏎C,1⏎D,2", 4, 33),
            ("店舗,売上⏎新宿,10⏎渋谷,20⏎東京計,30⏎梅田,5⏎大阪計,5⏎総計,35", 3, 35),
            ("地域,売上⏎東京,10⏎東京,20⏎東京 集計,30⏎大阪,5⏎大阪 集計,5⏎総計,35", 3, 35),
            ("地域,店舗,売上⏎東京,新宿,10⏎,渋谷,20⏎,小計,30⏎大阪,梅田,5⏎,小計,5⏎合計,,35", 3, 35),
            ("地域,店舗,売上⏎東京,計,30⏎東京,新宿,10⏎東京,渋谷,20⏎大阪,計,5⏎大阪,梅田,5", 3, 35),
            ("area,sex,n⏎A,Male,1⏎B,Male,2⏎A,Female,4⏎B,Female,8⏎A,Total,5⏎B,Total,10", 4, 15),
            ("area,sex,n⏎A,Male,1⏎B,Male,2⏎A,Female,4⏎B,Female,8⏎A,Total,5⏎B,Total,10⏎All,Total,15", 4, 15),
            ("年,地域,人口⏎2025,全国,3⏎2025,東,1⏎2025,西,2⏎2026,全国,9⏎2026,東,4⏎2026,西,5", 4, 12),
            ("region,shop,amount⏎East,A,10⏎West,B,20⏎All,All,30", 2, 30),
            ("Row Labels,Sum of amount⏎East,30⏎Tea,10⏎Rice,20⏎West,5⏎Tea,5⏎Grand Total,35", 3, 35),
            ("label,n⏎2026,35⏎East,30⏎Tea,10⏎Rice,20⏎West,5⏎Tea,5⏎総計,35", 3, 35),
            ("period,sales⏎Jan,1⏎Feb,2⏎Q1,3⏎Apr,4⏎May,5⏎Q2,9⏎Total,12", 4, 12),
            ("年月,売上⏎2026年4月,10⏎2026年5月,20⏎上期計,30⏎2026年10月,5⏎下期計,5⏎年間,35", 3, 35),
            ("店舗,売上⏎新宿,100⏎梅田,200⏎全店計,300⏎前年比,120%", 2, 300),
            ("item,amount⏎A,-10⏎B,-20⏎Total,-31", 2, -30),
            ("country,n⏎World,30⏎A,10⏎B,20", 2, 30),
            ("月,売上⏎1月合計,100⏎2月合計,200⏎総計,300", 2, 300),
            ("region,amount⏎East Total,30⏎West Total,5⏎Grand Total,35", 2, 35),
            ("name,score⏎A,10⏎B,20⏎Average,15⏎C,30⏎D,50⏎Average,40", 4, 110),
            ("item,amount⏎A,10⏎B,20⏎Total,=SUM(B2:B3)", 2, 30),
            ("item,amount⏎A,10⏎B,20⏎,30⏎C,1⏎D,2⏎,3⏎,33", 4, 33),
            ("item,amount⏎Goods,10⏎Services,20⏎Total revenue,30⏎Rent,5", 3, 35),
            ("品目,金額⏎茶,100⏎米,200⏎小計,300⏎消費税,30⏎合計,330", 3, 330),
            ("地域,人口⏎関東,100⏎うち東京,40⏎関西,50", 2, 150),
            ("item,price,qty,amount⏎A,5,2,10⏎A,5,4,20⏎A Total,5,6,30⏎B,1,5,5", 3, 35),
            ("item;amount⏎A;1.000,5⏎B;2,5⏎All;1.003", 2, 1003),
            ('item,amount⏎A,"¥1,000"⏎B,▲200⏎計,¥800', 2, 800),
            ("item,amount⏎A,1000⏎B,2000⏎計,3001⏎C,500⏎D,600⏎計,1101", 4, 4100),
        ]
        for text, row_count, expected_sum in cases:
            self.assert_table(text, row_count, expected_sum, "keep_lines")

    def test_summary_rows(self):
        for rows in (
            "Total,30⏎Average,15",
            "Average,15⏎Total,30",
            "平均,15",
            "合計,30⏎最大,20⏎件数,2",
            "Total,",
            "Rows,2",
        ):
            self.assert_table(f"{SALES}⏎{rows}", 2, 30)

    def test_total_that_differs_from_the_sum_is_reported(self):
        self.assert_table(f"{SALES}⏎Total,45", 2, 30, "not the sum")
        self.assert_table(f"{SALES}⏎小計,45⏎North,5", 3, 35, "not the sum")

    def test_data_rows_that_resemble_totals_are_kept(self):
        names = (
            "Total|Total Wine & More|Colgate Total|TotalEnergies|Sum 41|All Saints|Average|Max|Notes|"
            "Grand Total Cafe|Change|"
            "時計|会計|設計|計算機|うちわ|合計請求書"
        )
        for name in names.split("|"):
            self.assert_table(f"name,amount⏎{name},7⏎A,10⏎B,20", 3, 37)
            self.assert_table(f"name,amount⏎A,10⏎{name},7⏎B,20", 3, 37)
            self.assert_table(f"name,amount⏎A,10⏎B,20⏎{name},7", 3, 37)
            self.assert_table(f"name,amount⏎A,10⏎{name},7⏎B,20⏎Total,37", 3, 37)
        cases = [
            ("name,amount⏎A,10⏎Total Wine,10⏎B,5", 3, 25),
            ("name,amount⏎A,10⏎B,20⏎Total Wine,30⏎C,5", 4, 65),
            ("name,amount⏎A,10⏎B,20⏎Total Wine,30⏎C,5⏎Total,65", 4, 65),
            ("name,amount⏎A,10⏎Total Wine,20⏎B,20⏎Total,50", 3, 50),
            ("name,amount⏎A,10⏎Total,20⏎B,20⏎Grand Total,50", 3, 50),
            ("name,amount⏎A,10⏎B,20⏎All Saints,30", 3, 60),
            ("name,amount⏎A,10⏎B,20⏎全粒粉,30", 3, 60),
            ("name,amount⏎A,10⏎B,20⏎腕時計,30", 3, 60),
            ("name,amount⏎A,10⏎B,20⏎Max,15", 3, 45),
            ("name,amount⏎Colgate,10⏎Colgate Total,25⏎Crest,5", 3, 40),
            ("name,country,amount⏎Shell,UK,10⏎BP,UK,20⏎Total,France,25", 3, 55),
            ("date,shop,amount⏎2026-04-01,A,10⏎2026-04-02,B,20⏎2026-04-03,Total Wine,30", 3, 60),
            ("id,name,amount⏎1,Shell,10⏎2,BP,20⏎3,Total,50", 3, 80),
            ("item,amount,memo⏎A,10,⏎B,20,⏎C,40,total", 3, 70),
            ("品目,金額,備考⏎茶,10,⏎米,20,送料込みの合計⏎塩,5,", 3, 35),
            ("rating,count⏎Good,10⏎Average,10⏎Poor,10", 3, 30),
            ("group,amount⏎East,10⏎,20⏎,30", 3, 60),
            ("name,amount⏎A,10⏎B,20⏎,7", 3, 37),
            ("metric,value⏎Total users,100⏎Active users,60⏎Total orders,7", 3, 167),
            ("項目,説明⏎単価,1個の値段⏎合計,金額の和", 2, None),
            ("name,amount⏎Total,5", 1, 5),
            ("name,amount⏎A,10⏎Total,N/A⏎B,20", 3, 30),
        ]
        for text, row_count, expected_sum in cases:
            self.assert_table(text, row_count, expected_sum)

    def test_line_parameters_override_detection(self):
        self.assert_table(f"{SALES}⏎Total,30", 3, 60, keep_lines="4")
        self.assert_table(f"{SALES}⏎Total,30⏎Source: ERP,", 4, 60, keep_lines="2-")
        self.assert_table(f"{SALES}⏎Total,7⏎North,1", 4, 38, "skip_lines")
        self.assert_table(f"{SALES}⏎Total,7⏎North,1", 1, 1, skip_lines="2-3, 4")
        self.assert_error(SALES, "skip_lines has the invalid range 'last'", skip_lines="last")

    def test_keep_lines_overrides_an_unlabeled_subtotal(self):
        text = "label,n⏎East,30⏎Tea,10⏎Rice,20⏎West,5⏎Tea,5⏎Grand Total,35"
        self.assert_table(text, 4, 65, keep_lines="2")

    def test_asterisks_mark_totals_only_if_the_sums_match(self):
        self.assert_table("doc,vendor,n⏎A1,X,100⏎A2,X,50⏎*,X,150⏎A3,Y,20⏎*,Y,20⏎**,,170", 3, 170, "keep_lines")
        self.assert_table("flag,name,n⏎,Al,10⏎,Bo,20⏎*,Cy,30", 3, 60)
        self.assert_table("pattern,n⏎a,10⏎b,20⏎*,7", 3, 37)

    def test_last_row_that_equals_the_sum_is_reported_under_any_label(self):
        for label in ("Totaal", "Result", "ご請求額"):
            text = f"item,amount⏎A,11⏎B,25⏎C,47⏎{label},83"
            self.assert_table(text, 4, 166, "Kept line 5 as data, though it resembles a total")
            self.assert_table(text, 3, 83, skip_lines="5")
        self.assertEqual(self.profile_table("item,amount⏎A,10⏎B,20⏎C,30")["notes"], [])

    def test_only_a_count_label_matches_the_row_count(self):
        self.assert_table("name,score⏎Ann,10⏎Bob,20⏎Max,2", 3, 32)

    def test_total_that_names_its_section_heading(self):
        text = "account,amount⏎Income,⏎Sales,100⏎Fees,25⏎Total for Income,125⏎Other,⏎Interest,7⏎Total for Other,7"
        self.assert_table(text, 3, 132, "heading")

    def test_random_reports(self):
        generator = random.Random(1)
        for _ in range(150):
            template = generator.choice(["{} Total,", "Total {},", "{},Total", ",小計", "{}計,", "{},計", ",Subtotal"])
            is_total_first = generator.random() < 0.3
            amounts = []
            lines = []
            for group in ("East", "West", "関東", "North")[: generator.randint(2, 4)]:
                values = [generator.randint(-500, 9000) for _ in range(generator.randint(1, 60))]
                rows = [f"{group},shop{index},{value}" for index, value in enumerate(values)]
                rows.insert(0 if is_total_first else len(rows), f"{template.format(group)},{sum(values)}")
                lines += rows + generator.choice([[], [""], ["region,shop,amount"]])
                amounts += values
            lines.insert(
                generator.choice([0, len(lines)]), f"{generator.choice(['Total', '総計', 'All'])},,{sum(amounts)}"
            )
            text = "⏎".join(["Report,,", "region,shop,amount", *lines, "Source: ERP,,"])
            self.assert_table(text, len(amounts), sum(amounts))

    def test_frequent_name_with_coincidental_sums_is_kept(self):
        generator = random.Random(3)
        for name in ("Total", "Total Wine", ""):
            rows = [(generator.choice(["Shell", "BP", name]), generator.choice([10, 20, 30])) for _ in range(600)]
            text = "shop,amount⏎Esso,5" + "".join(f"⏎{shop},{amount}" for shop, amount in rows) + "⏎Esso,5"
            self.assert_table(text, 602, 10 + sum(amount for _, amount in rows))

    def test_notes_are_bounded(self):
        text = "region,amount" + "⏎A,1⏎B,2⏎小計,3" * 4000
        self.assert_table(text, 8000, 12000, "and 3990 more")


class OtherLineTest(TableTestCase):
    def test_footnotes_are_excluded(self):
        footnotes = [
            "Source: ERP,",
            "Source: ERP, 2026",
            "Source: ERP, 2026⏎Note: provisional",
            "Source,ERP",
            "Note: amounts are in USD, before tax",
            "* provisional",
            "(1) Excludes returns",
            "Figures are rounded to the nearest dollar.",
            "All amounts are in US dollars",
            "Generated,2026-10-01",
            "Generated on 2026-10-01 by ERP",
            "(2 rows)",
            "⏎Prepared by,Jane Doe⏎Approved by,John",
            "Data as of 2026-04-01,",
            "-,-",
            "Page 1 of 1",
            "© 2026 ACME",
            "⏎ACME Inc",
            "Notes:⏎Returns are excluded⏎Tax too",
            "※速報値,",
            "（注）税抜き",
            "注1 税抜き",
            "出典：総務省「家計調査」",
            "資料 経理部",
            "金額は税抜きです。",
            "以上",
            "-----,-----",
        ]
        for footnote in footnotes:
            self.assert_table(f"{SALES}⏎{footnote}", 2, 30)
            self.assert_table(f"{SALES}⏎Total,30⏎{footnote}", 2, 30, "keep_lines")
        self.assert_table("name,city⏎Al,Rome⏎Bo,Oslo⏎Source: HR,", 2, None)
        self.assert_table("店舗,番号,数量,売上⏎,-,-,-⏎新宿,1,2,30", 1, 30, "keep_lines")
        self.assert_table("year,amount⏎2025,10⏎2026,20⏎Preliminary,", 2, 30)

    def test_rows_with_missing_values_are_kept(self):
        for row in (
            "North,",
            "North",
            "North,N/A",
            "North,absent",
            "Notebook,",
            "資料室,",
            "Source Ltd,",
            "⏎North,⏎South,0⏎",
        ):
            self.assert_table(f"{SALES}⏎{row}", 4 if "South" in row else 3, 30)
        self.assert_table(f"{SALES}⏎*North,5⏎#1,5", 4, 40)
        self.assert_table("title,amount⏎A,1⏎Alien: Covenant,⏎B,2", 3, 3)
        self.assert_table("comment⏎fine⏎Note: late⏎comment", 3, None)
        self.assert_table("region,amount⏎East,⏎West,20⏎Source: ERP", 2, 20)

    def test_section_headings_are_excluded(self):
        self.assert_table("item,qty,amount⏎Drinks,,⏎tea,1,10⏎Subtotal,1,10⏎Food,,⏎rice,2,20⏎Subtotal,2,20", 2, 30)
        self.assert_table("店舗,売上⏎【東京】,⏎新宿,10⏎【大阪】,⏎梅田,20", 2, 30)
        self.assert_table("item,qty,amount⏎Drinks,,⏎tea,1,10⏎⏎Food,,⏎rice,2,20", 2, 30)

    def test_repeated_headers_and_blank_lines(self):
        for separator in ("region,amount", "⏎Region,Amount,", "\ufeffregion,amount", ",⏎  ⏎", "⏎May⏎region,amount"):
            self.assert_table(f"{SALES}⏎{separator}⏎North,5", 3, 35)
        self.assert_table("売上表,単位：円⏎店舗,売上⏎新宿,1⏎売上表,単位：円⏎店舗,売上⏎梅田,2", 2, 3)
        self.assert_table("region,2025,2026⏎East,1,2⏎region,2025,2026⏎West,3,4", 2, 6)
        self.assert_table("amount⏎1⏎amount⏎2", 2, 3)
        self.assert_table("name,score⏎⏎Al,1⏎⏎Bo,absent⏎⏎Cy,⏎⏎Di,2", 4, 3)
        self.assert_table("name,score⏎Al,1⏎Ed,1⏎⏎Bo,unknown⏎Di,2", 4, 4)

    def test_second_table_is_not_summed_with_the_first(self):
        text = f"{SALES}⏎⏎product,qty⏎tea,1⏎rice,2"
        self.assert_table(text, 2, 30, "header_line")
        self.assert_table(text, 2, 3, header_line=5)
        self.assert_table(text, 5, 33, keep_lines="5")
        self.assert_table(f"{SALES}⏎⏎name,role⏎Al,dev⏎Bo,ops⏎Cy,qa", 2, 30, "another table")
        self.assert_table(f"{SALES}⏎amount,region⏎5,North", 2, 30, "another table")
        self.assert_table(f"{SALES}⏎Total,30⏎Stock⏎sku,p,q⏎tea,1,2", 2, 30, "another table")
        self.assert_table(f"{SALES}⏎⏎region,2026⏎East,1", 2, 30, "another table")
