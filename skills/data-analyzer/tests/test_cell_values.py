from table_case import TableTestCase


class ValueTest(TableTestCase):
    def profile_column(self, name, *cells, **parameters):
        text = f"key,{name}" + "".join(f'⏎x,"{cell}"' for cell in cells)
        return self.profile_table(text, **parameters)["columns"][1]

    def assert_date(self, name, cell, expected):
        with self.subTest(name=name, cell=cell):
            column = self.profile_column(name, cell, cell)
            self.assertEqual((column["type"], column.get("min"), column.get("sum")), ("date", expected, None))

    def test_date_formats(self):
        cells = (
            "令和8年4月1日|令和８年４月１日（水）|R8.4.1|R08/04/01|令8.4.1|㋿8年4月1日|令和8年4月|2026年4月|2026年4月分|2026-04|2026/4|"
            "04/2026|Apr 2026|April 1st, 2026|2026. 4. 1|2026年4月1日 9時30分|2026-04-01 (Wed)|20260401"
        )
        for cell in cells.split("|"):
            self.assert_date("when", cell, "2026-04-01")
        self.assert_date("when", "令和元年5月1日", "2019-05-01")
        self.assert_date("when", "H31.4.30", "2019-04-30")
        self.assert_date("when", "昭和64年1月7日", "1989-01-07")

    def test_numbers_under_a_date_name_are_dates(self):
        names = (
            "date",
            "Order Date",
            "OrderDate",
            "ship_date",
            "Date of sale",
            "created_at",
            "month",
            "取引日",
            "売上日",
            "日付",
            "年月",
        )
        for name in names:
            for cell in ("46113", "46113.75", "46,113", "20260401", "202604", "2026.04", "20260401093000"):
                self.assert_date(name, cell, "2026-04-01")
        column = self.profile_column("date", "2026-04-01", "46114", "46115")
        self.assertEqual((column["min"], column["max"], column["numeric"]), ("2026-04-01", "2026-04-03", True))

    def test_serials_under_other_date_names(self):
        for name in ("Week Ending", "Month End", "Invoice Date From", "txndate", "Start", "Created", "営業日"):
            self.assert_date(name, "46113", "2026-04-01")
        self.assert_date("Ship By", "46113", "2026-04-01")
        self.assertEqual(self.profile_column("Date", "46113", "46114", "0")["type"], "date")
        self.assert_table("key,created⏎a,1775000000⏎b,1775000001", 2, None, "number_columns")

    def test_counts_under_a_name_that_can_be_a_date_are_summed(self):
        for name in ("稼働日", "営業日", "残日", "Created", "Days since order date"):
            self.assert_table(f"key,{name}⏎a,20⏎b,19", 2, 39)

    def test_amounts_of_one_named_year_are_summed(self):
        for name in ("2025年", "令和7年度", "前年", "Prior Year", "Current FY"):
            self.assert_table(f"地域,{name}⏎a,2000⏎b,2100", 2, 4100)

    def test_sum_includes_an_amount_in_the_range_of_serials(self):
        self.assert_table("plan,Month⏎a,5000⏎b,45000⏎c,8000", 3, 58000)

    def test_labels_are_not_summed(self):
        cases = {
            "id|ID|user_id|CustomerID|Order No.|Invoice #|Account Number|zip|Postal Code|phone|SKU": ("10001", "94105"),
            "郵便番号|〒|社員番号|商品コード|顧客ID|伝票No|電話番号": ("1000001", "5300001"),
            "year|Fiscal Year|FY|年|年度": ("2025", "2026"),
            "month|月|rank": ("4", "5"),
            "date|timestamp|取引日": ("260401", "1775000000"),
        }
        for names, cells in cases.items():
            for name in names.split("|"):
                self.assert_table(f"key,{name}⏎a,{cells[0]}⏎b,{cells[1]}", 2, None, "number_columns")

    def test_measures_with_similar_names_are_summed(self):
        names = (
            "paid|valid|Number of orders|No. of units|Lines of code|Sales to date|Sales per year|Last year|year|No|"
            "candidates|amount due|日数|本日|1日|前年|前年度|年収|来店者数|平日"
        )
        for name in names.split("|"):
            self.assert_table(f"key,{name}⏎a,46113⏎b,46114", 2, 92227)
        self.assert_table("key,売上⏎a,20260401⏎b,20260402", 2, 40520803)

    def test_number_columns_overrides_detection(self):
        self.assert_table("key,date⏎a,46113⏎b,1", 2, 46114, number_columns=["date"])
        self.assert_table("key,amount⏎a,000100⏎b,000200", 2, None, "number_columns")
        self.assert_table("key,amount⏎a,000100⏎b,000200", 2, 300, number_columns=["amount"])
        self.assert_error("key,amount⏎a,1", "unknown column 'price'", number_columns=["price"])

    def test_number_formats(self):
        cases = {
            -100: "(100)|（１００）|▲100|△100|▲ 100|▼100|–100|－１００|"
            "$(100)|$ (100.00)|($100)|(100)円|(100%)|▲¥100|100-",
            1200: "1,200|１，２００|¥1,200-|￥1,200|1,200円|USD 1,200|$   1,200|1200個|1,200 kg|1.2千円|+1200",
            35000: "3.5万|3万5000円|3万5千円",
            120000000: "1億2000万円|120百万円",
        }
        for expected, cells in cases.items():
            for cell in cells.split("|"):
                with self.subTest(cell):
                    self.assertEqual(self.profile_column("v", cell)["sum"], expected)

    def test_mixed_units_have_one_sum_each(self):
        column = self.profile_column("price", "$10", "€5", "$1")
        self.assertEqual((column.get("sum"), column["sum_by_unit"]), (None, {"$": 11, "€": 5}))
        self.assertEqual(self.profile_column("v", "10", "20", "5%")["sum_by_unit"], {"": 30, "%": 5})

    def test_partial_sum_is_reported(self):
        self.assert_table("key,amount⏎a,1⏎b,2⏎c,about 4", 3, 3, "omits")

    def test_decimal_and_date_order_resolve_ambiguity(self):
        text = "key;v⏎a;1.234⏎b;2.000"
        self.assert_table(text, 2, None, "pass decimal")
        self.assert_table(text, 2, 3234, decimal=",")
        self.assert_table(text, 2, 3.234, decimal=".")
        self.assert_table("店舗;売上⏎新宿;1.200⏎梅田;300", 2, None, "pass decimal")
        self.assert_table("店舗→売上⏎新宿→1,200⏎梅田→300", 2, 1500, "Pass decimal")
        self.assert_table("key,v⏎a,01/02/2026", 1, None, "pass date_order")
        self.assertEqual(self.profile_column("v", "01/02/2026", date_order="dmy")["min"], "2026-02-01")
        self.assert_error(text, "decimal must be", decimal="comma")

    def test_statistics_span_batches(self):
        cells = [str(number) for number in range(1000)]
        for index in (10, 300, 600, 900):
            cells[index] = "error"
        column = self.profile_column("amount", *cells, "", "n/a")
        self.assertEqual((column["min"], column["max"], column["sum"], column["missing"]), (0, 999, 497690, 2))
        self.assertEqual(column["unreadable"]["count"], 4)
        self.assertEqual([example["line"] for example in column["unreadable"]["examples"]], [12, 302, 602])
