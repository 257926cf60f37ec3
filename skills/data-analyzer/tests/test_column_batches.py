from unittest import mock

from table_case import TableTestCase, profile_csv


class BatchTest(TableTestCase):
    def test_profile_is_independent_of_batch_size(self):
        rows = [
            f'{"NA" if index < 8 else 46000 + index},item {index},"{index + 1},250",{"" if index % 3 else index}'
            for index in range(40)
        ]
        text = "⏎".join(["date,name,amount,quantity", *rows])
        profiles = []
        for batch_rows in (3, 7, 256):
            with mock.patch.multiple(profile_csv, BATCH_ROWS=batch_rows, MAX_DISTINCT=10, MAX_SAMPLE=10):
                profiles.append(self.profile_table(text))
        self.assertEqual(profiles[1:], profiles[:-1])
        dates, names, amounts, quantities = profiles[0]["columns"]
        self.assertEqual((dates["type"], dates["missing"]), ("date", 8))
        self.assertEqual(names["distinct_at_least"], 10)
        self.assertEqual((amounts["min"], amounts["max"], amounts["sum"]), (1250, 40250, 830_000))
        self.assertEqual((quantities["missing"], quantities["sum"]), (26, 273))
