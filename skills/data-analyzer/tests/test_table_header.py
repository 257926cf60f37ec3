from table_case import TableTestCase

TITLED = "売上表,,⏎2026/10/1出力,,単位：円⏎店舗,数量,売上⏎新宿,1,100⏎梅田,2,200"
GROUPED = ",東京,東京⏎年月日,平均気温,降水量⏎2026/4/1,12.5,0"
WEATHER = (
    "ダウンロードした時刻：2026/04/02 10:00:00⏎⏎,東京,東京,東京⏎"
    "年月日,気温,気温,気温⏎,,品質情報,均質番号⏎2026/4/1,12.5,8,1"
)


class HeaderTest(TableTestCase):
    def test_header_line_is_reported_and_can_be_set(self):
        result = self.profile_table(TITLED)
        self.assertEqual((result["header_line"], result["header_rows"]), (3, 1))
        self.assert_table(TITLED, 2, 300, "header_line")
        self.assert_names(TITLED, "店舗,数量,売上", 2, header_line=3)
        self.assert_names(TITLED, "新宿,1,100", 1, header_line=4)
        self.assert_names("title⏎" * 300 + "a;b⏎x;1", "a,b", 1, header_line=301)
        self.assert_error(TITLED, "No row starts on line 9", header_line=9)
        self.assert_error(TITLED, "header_rows must be", header_rows=-1)

    def test_preamble_is_excluded(self):
        preambles = [
            "Sales report",
            "Sales report,⏎,",
            "Sales, by region",
            "ACME Inc,Confidential",
            "2026",
            "2026-04-01",
            "# exported by ERP⏎# version 2, build 7",
            "Report,Sales⏎Year,2026⏎",
            "Exported,2026-04-01⏎Rows,2",
            "Account:,12345⏎Opening balance:,500",
            "Company,ACME⏎Branch,12⏎",
            "会社名,ABC商事⏎部署,営業⏎",
            "Period,2026-04-01,2026-04-30",
            "Sales report,,,Page 1",
            "売上表,2026年4月",
            "売上表⏎,（単位：千円）",
            "令和8年4月1日現在,単位：円",
            "作成日,2026/4/1⏎作成者,山田",
            "口座番号,1234567⏎支店,001⏎",
            "⏎".join(f"Key {index}:,value" for index in range(25)),
            "sep=,⏎Sales report",
        ]
        for preamble in preambles:
            self.assert_names(f"{preamble}⏎region,amount⏎East,10⏎West,20", "region,amount", 2)
            self.assert_names(f"{preamble}⏎店舗,数量,売上⏎新宿,1,100⏎梅田,2,200", "店舗,数量,売上", 2)
            self.assert_names(f"{preamble}⏎who,p,q,r⏎Al,x,1,2", "who,p,q,r", 1)

    def test_preamble_above_other_shapes(self):
        self.assert_names("Staff list⏎name,city⏎Al,Rome⏎Bo,Oslo", "name,city", 2)
        self.assert_names("名簿,,⏎作成：総務,,社外秘⏎氏名,部署,役職⏎山田,営業,課長", "氏名,部署,役職", 1)
        self.assert_names("会社名,ABC商事⏎部署,営業⏎店舗,売上⏎新宿,100", "店舗,売上", 1)
        self.assert_names("Store,12⏎Region,Amount⏎East,10", "Region,Amount", 1)
        self.assert_names("売上表⏎金額⏎100⏎200", "金額", 2)
        self.assert_table("Ages⏎Alice,30⏎Bob,40", 2, 70, "header_line")
        self.assert_table("Sales, April, final⏎region→amount⏎East→10⏎West→20", 2, 30)

    def test_multi_row_headers(self):
        cases = [
            (GROUPED, "年月日,平均気温,降水量"),
            (
                ",東京,東京,大阪,大阪⏎年月日,気温,雨,気温,雨⏎2026/4/1,1,2,3,4",
                "年月日,東京 気温,東京 雨,大阪 気温,大阪 雨",
            ),
            (",2025,,2026,⏎item,qty,amount,qty,amount⏎tea,1,2,3,4", "item,2025 qty,2025 amount,2026 qty,2026 amount"),
            ("region,Q1,,Q2,⏎,plan,done,plan,done⏎East,1,2,3,4", "region,Q1 plan,Q1 done,Q2 plan,Q2 done"),
            ("店舗,売上,⏎,数量,金額⏎新宿,1,100", "店舗,数量,金額"),
            ("region,Sales,Sales⏎region,2025,2026⏎East,10,20", "region,Sales 2025,Sales 2026"),
            (",東京,大阪⏎年月日,平均気温,平均気温⏎2026/4/1,12.5,13", "年月日,東京 平均気温,大阪 平均気温"),
            ("region,Sales,⏎,2025,2026⏎East,10,20", "region,2025,2026"),
            (",Sales,⏎item,qty,amount⏎tea,1,2", "item,qty,amount"),
            ("店舗,数量,売上⏎store,qty,sales⏎新宿,1,100", "店舗,数量,売上"),
            ("name,height,weight⏎,cm,kg⏎Al,170,60", "name,height,weight"),
            ("店舗,売上⏎,千円⏎新宿,100", "店舗,売上"),
            ("time,temp,wind⏎s,degC,m/s⏎1,20,3", "time,temp,wind"),
            (WEATHER, "年月日,気温,気温 品質情報,気温 均質番号"),
        ]
        for text, expected_names in cases:
            self.assert_names(text, expected_names, 1)

    def test_first_column_of_a_merged_name_gets_its_own_name(self):
        text = "日付,金額,,率,コード⏎,税抜,税込,,⏎2024-04-01,100,110,0.1,12⏎2024-04-02,200,220,0.2,13"
        self.assert_names(text, "日付,金額 税抜,金額 税込,率,コード", 2)

    def test_header_rows_overrides_detection(self):
        self.assert_names(GROUPED, "年月日,平均気温,降水量", 1, header_rows=2)
        self.assert_names(GROUPED, "年月日,平均気温,降水量", 1, header_rows=1)
        self.assert_table(GROUPED, 2, None, header_line=1, header_rows=1)
        self.assert_table("a,b⏎x,y⏎p,1⏎q,2", 3, 3, "header_rows 2")
        self.assert_table("a,b⏎x,y⏎p,1⏎q,2", 2, 3, header_rows=2)
        self.assert_table("a,b,c⏎x,y,z⏎p,1,2⏎q,3,4", 3, 6, header_rows=1)
        self.assert_names("Alice,30⏎Bob,40", "Alice,30", 1, header_rows=1)
        self.assert_table("Al,Rome⏎Bo,Oslo", 1, None, "header_rows 0")
        self.assert_table("Al,Rome⏎Bo,Oslo", 2, None, header_rows=0)

    def test_tables_without_a_header(self):
        cases = [
            ("Alice,30⏎Bob,40⏎Cy,50", 3, 120),
            ("1,2⏎3,4", 2, 6),
            ("10⏎20⏎30", 3, 60),
            ("Alice,30", 1, 30),
            ("rent,2000⏎food,300⏎gas,50", 3, 2350),
            ("Sales,100⏎Cost,50", 2, 150),
            ("Alice,N/A⏎Bob,40⏎Cy,50", 3, 90),
            ("Alice,⏎Bob,40⏎Cy,50", 3, 90),
            ("Alice,Rome,⏎Bob,Oslo,40⏎Cy,Bern,50", 3, 90),
            ("Alice,30⏎Bob,absent⏎Cy,50", 3, 80),
            ("2026/4/1,新宿,１００円⏎2026/4/2,梅田,２００円", 2, 300),
            ("2026-04-01,opened⏎2026-04-02,closed", 2, None),
            ("山田,▲100⏎佐藤,300⏎合計,200", 2, 200),
            ("Al,al@example.com⏎Bo,bo@example.com", 2, None),
            ("Al,Rome⏎Bo,Rome⏎Cy,Rome", 3, None),
        ]
        for text, row_count, expected_sum in cases:
            self.assert_table(text, row_count, expected_sum, "header_rows 1")

    def test_numbers_and_dates_as_column_names(self):
        headers = [
            "region,2025,2026",
            "Tokyo office,2025,2026",
            ",2020,2026",
            "2024,2025,2026",
            "item,1,2",
            ",0,1",
            "店舗,2026年4月,2026年5月",
            "店舗,4月,5月",
            "who,2026-04-01,2026-04-02",
            "who,Jan-26,Feb-26",
            "who,2026,Total",
        ]
        for header in headers:
            self.assert_table(f"{header}⏎5,10,20⏎6,30,40", 2, 60)
            self.assert_table(f"Sales report⏎{header}⏎East,10,20⏎West,30,40", 2, 60)
        self.assert_table("country,2026⏎Japan,125⏎Italy,59", 2, 184, "header_rows 0")

    def test_data_rows_are_not_taken_for_header_rows(self):
        self.assert_table("name,score⏎Al,absent⏎Bo,30⏎Cy,40", 3, 70)
        self.assert_table("name,a,b⏎Al,pending,pending⏎Bo,1,30⏎Cy,2,40", 3, 70)
        self.assert_table("name,city,score⏎Al,Rome,⏎Bo,Oslo,⏎Cy,Bern,5", 3, 5)
        self.assert_table("date,author⏎today,Al⏎later,Bo", 2, None)
        self.assert_table("name,note⏎Al,⏎Bo,⏎Cy,todo: call", 3, None)
        self.assert_table("name,type⏎id,int⏎name,string", 2, None)
        self.assert_table("currency⏎USD⏎EUR", 2, None)
        self.assert_names(",amount⏎East,10⏎West,20", "column 1,amount", 2)
        self.assert_names("region,amount", "region,amount", 0)

    def test_plain_table_has_no_notes(self):
        self.assertEqual(self.profile_table("region,amount⏎East,10⏎West,20")["notes"], [])
