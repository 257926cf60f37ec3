package layout

import (
	"strings"
	"testing"
)

func TestTables(t *testing.T) {
	statement := []string{"Details|Paid in|Paid out", "Salary|900|", "Rent||900"}
	const statementTable = "| Details | Paid in | Paid out |\n| --- | --- | --- |\n| Salary | 900 |  |\n| Rent |  | 900 |"
	wrapped := []string{"Part|Description|Count", "Bolt|Hardened steel with\na zinc coating|12", "Nut|A|B|"}
	runLayoutCases(t, []layoutCase{
		{"unruled", func(c *canvas) { c.drawRows(80, 14, statement...) }, statementTable},
		{"ruled", func(c *canvas) { c.drawRows(80, 18, statement...); c.drawGrid(80, 18, 3, 3) }, statementTable},
		{"monospaced", func(c *canvas) { c.isMonospaced = true; c.drawRows(80, 14, statement...) }, statementTable},
		{"drawn column by column", func(c *canvas) {
			c.drawLines(50, 100, "Details\nSalary\nRent")
			c.drawLines(130, 100, "Paid in\n900")
			c.drawLines(210, 100, "Paid out\n\n900")
		}, statementTable},
		{"vertical rules only", func(c *canvas) { c.drawRows(80, 14, statement...); c.drawGrid(80, 50, 3, 1) }, statementTable},
		{"one row of values", func(c *canvas) { c.drawRows(80, 14, statement[0], statement[2]) },
			"| Details | Paid in | Paid out |\n| --- | --- | --- |\n| Rent |  | 900 |"},
		{"multi-line cell", func(c *canvas) { c.drawRows(120, 30, wrapped...) },
			"| Part | Description | Count |\n| --- | --- | --- |\n| Bolt | Hardened steel with a zinc coating | 12 |\n| Nut | A | B |"},
		{"multi-line cell without padding", func(c *canvas) { c.drawRows(120, 12, wrapped[0], wrapped[1], "", "|Brass|3") },
			"| Part | Description | Count |\n| --- | --- | --- |\n| Bolt | Hardened steel with a zinc coating | 12 |\n|  | Brass | 3 |"},
		{"Japanese cell", func(c *canvas) {
			c.drawRows(50, 30, "区分|内容", "部長|出張の日\n当")
			c.drawGrid(50, 30, 2, 2)
		},
			"| 区分 | 内容 |\n| --- | --- |\n| 部長 | 出張の日当 |"},
		{"pipe and rotated header", func(c *canvas) {
			c.drawText(-104, 140, "Up")
			c.rotateGlyphs(0, -90)
			c.drawRows(80, 18, "Name", "|7")
			c.drawText(50, 118, "a|b")
			c.drawGrid(80, 18, 2, 2)
		}, "| Name | Up |\n| --- | --- |\n| a\\|b | 7 |"},
		{"cells without padding", func(c *canvas) {
			c.drawRows(23.5, 14, "Name|Area|Zone", "Ann|1|2", "Bob||3")
		}, "| Name | Area | Zone |\n| --- | --- | --- |\n| Ann | 1 | 2 |\n| Bob |  | 3 |"},
		{"vertically centered values", func(c *canvas) {
			c.drawRows(80, 14, "Date|Details|Amount", "|Card")
			c.drawText(50, 121, "3 Jan")
			c.drawText(210, 121, "12.50")
			c.drawText(130, 128, "Shop")
		}, "| Date | Details | Amount |\n| --- | --- | --- |\n| 3 Jan | Card Shop | 12.50 |"},
		{"padded label", func(c *canvas) { c.drawRows(80, 14, "合　　計|1,234", "売上原価|567") }, "| 合計 | 1,234 |\n| --- | --- |\n| 売上原価 | 567 |"},
		{"label across a header and its values", func(c *canvas) {
			c.drawRows(100, 14, "Item|Discount|Total", "Fee||95", "Tea||15")
			c.drawText(200, 114, "5%")
			c.drawText(178, 142, "VAT 20%")
			c.drawText(250, 142, "22")
		}, "| Item | Discount | Total |\n| --- | --- | --- |\n| Fee | 5% | 95 |\n| Tea |  | 15 |\n|  | VAT 20% | 22 |"},
		{"centered headers", func(c *canvas) {
			c.drawText(100, 86, "Item")
			c.drawText(200, 86, "Total")
			c.drawRows(200, 14, "Fee|95", "Tea|15", "Bus|20")
		}, "| Item | Total |\n| --- | --- |\n| Fee | 95 |\n| Tea | 15 |\n| Bus | 20 |"},
		{"blank corner and blank column", func(c *canvas) { c.drawRows(80, 14, "|Debit|Credit", "Fee||95", "Tea||15") },
			"|  | Debit | Credit |\n| --- | --- | --- |\n| Fee |  | 95 |\n| Tea |  | 15 |"},
		{"article after a table", func(c *canvas) {
			c.drawRows(80, 14, statement...)
			c.drawLines(50, 146, "第5条　出張の日当は、一日につき\n三千円とする。")
		}, statementTable + "\n\n第5条 出張の日当は、一日につき三千円とする。"},
		{"list", func(c *canvas) { c.drawRows(25, 12, "1.|Open it", "2.|Read it", "3.|Close it") }, "1. Open it\n2. Read it\n3. Close it"},
		{"frame", func(c *canvas) { c.drawRows(80, 18, "Note", "Read it"); c.drawGrid(80, 18, 1, 2) }, "Note\nRead it"},
	})
}

func TestColumns(t *testing.T) {
	const expected = "The left column starts and then it continues on a line, and it ends.\n\n" +
		"The right column follows and it has more text on a line, and it stops."
	runLayoutCases(t, []layoutCase{
		{"drawn row by row", func(c *canvas) {
			c.drawRows(200, 12, "The left column starts and|The right column follows and",
				"then it continues on a line,|it has more text on a line,", "and it ends.|and it stops.")
		}, expected},
		{"right column drawn first", func(c *canvas) {
			c.drawLines(250, 100, "The right column follows and\nit has more text on a line,\nand it stops.")
			c.drawLines(50, 100, "The left column starts and\nthen it continues on a line,\nand it ends.")
		}, expected},
		{"word divided between columns above a form", func(c *canvas) {
			for i, line := range []string{"この規程は、社員が業務のために出張をするときの", "旅費について定める。社員が出張をしたときは、そ", "の日数に応じて、別表に定めるとおり、社員には日"} {
				c.drawText(50, 110+14.3*float32(i), line)
			}
			for i, line := range []string{"当を支給する。宿泊料は、実費とするが、別表の上", "限を超える部分については、理由にかかわらず支給", "しないものとする。"} {
				c.drawText(290, 100+14.3*float32(i), line)
			}
			for i, line := range []string{"承認", "確認", "申請", "受付"} {
				c.drawText(50, 160+14.3*float32(i), line)
			}
			c.drawText(50, 217.2, "合計")
			c.drawText(490, 217.2, "1,200")
		}, "この規程は、社員が業務のために出張をするときの旅費について定める。社員が出張をしたときは、その日数に応じて、別表に定めるとおり、社員には日" +
			"当を支給する。宿泊料は、実費とするが、別表の上限を超える部分については、理由にかかわらず支給しないものとする。\n\n承認\n確認\n申請\n受付\n合計 1,200"},
		{"numbered lines", func(c *canvas) {
			c.drawRows(250, 12, "Left column line 1|Right column line 1", "Left column line 2|Right column line 2", "Left column line 3|Right column line 3")
		}, "Left column line 1\nLeft column line 2\nLeft column line 3\n\nRight column line 1\nRight column line 2\nRight column line 3"},
		{"title and footer", func(c *canvas) {
			c.drawText(50, 300, "Footer")
			c.drawText(150, 80, "A title across both of the columns")
			c.drawLines(50, 100, "The left column starts and\nthen it continues on a line,\nand it ends.")
			c.drawLines(250, 100, "The right column follows and\nit has more text on a line,\nand it stops.")
		}, "A title across both of the columns\n\n" + expected + "\n\nFooter"},
		{"justified lines", func(c *canvas) {
			for i, line := range []string{"we pay for all meals", "in any of our hotels", "and for each journey"} {
				x := float32(50)
				for word := range strings.SplitAfterSeq(line, " ") {
					x = c.drawText(x, 100+12*float32(i), word) + 12
				}
			}
		}, "we pay for all meals in any of our hotels and for each journey"},
		{"terms and definitions", func(c *canvas) {
			c.drawRows(100, 12, "Fare|The price of a ticket", "Per diem|A daily allowance for meals", "Receipt|The proof of a payment")
		}, "| Fare | The price of a ticket |\n| --- | --- |\n| Per diem | A daily allowance for meals |\n| Receipt | The proof of a payment |"},
	})
}
