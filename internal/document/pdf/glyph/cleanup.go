package glyph

import (
	"strings"
	"unicode"
)

// RemoveLeaders removes from glyphs the rows of dots that lead from a label to a value.
func RemoveLeaders(glyphs []Glyph) []Glyph {
	const minDotCount, minWidth = 6, 1.5
	count := 0
	for start, end := 0, 0; start < len(glyphs); start = end {
		first := &glyphs[start]
		isDot := first.Character == '.' || first.Character == '·' || first.Character == '…' || first.Character == '・'
		if !isDot && count == start {
			end = start + 1
			count++
			continue
		}
		isOnLine := func(i int) bool { return i >= 0 && i < len(glyphs) && Abs(glyphs[i].Y-first.Y) < 0.2*first.Size }
		for end = start + 1; isDot && isOnLine(end) && glyphs[end].Character == first.Character && Abs(glyphs[end].X-glyphs[end-1].X) < 1.5*first.Size; {
			end++
		}
		if end-start >= minDotCount && Abs(glyphs[end-1].X-first.X) > minWidth*first.Size && (isOnLine(start-1) || isOnLine(end)) {
			continue
		}
		if count != start {
			copy(glyphs[count:], glyphs[start:end])
		}
		count += end - start
	}
	return glyphs[:count]
}

// ShrinkDropCaps moves each large initial that spans several lines to the first of them.
func ShrinkDropCaps(glyphs []Glyph) {
	for i := 0; i+2 < len(glyphs); i++ {
		initial, next := &glyphs[i], &glyphs[i+1]
		if initial.Size < 1.9*next.Size || !unicode.IsUpper(initial.Character) || !unicode.IsLetter(next.Character) ||
			i > 0 && Abs(glyphs[i-1].Y-initial.Y) < 0.1*initial.Size {
			continue
		}
		if rise := initial.Y - next.Y; rise > 0.7*next.Size && rise < initial.Size && Abs(next.X-initial.GetRight()) < next.Size {
			initial.Y, initial.Size, initial.Advance = next.Y, next.Size, next.X-initial.X
		}
	}
}

// paddedLabels contains the Japanese labels of two characters that forms and statements spread across a cell.
const paddedLabels = "合計 小計 総計 累計 氏名 住所 金額 数量 単価 単位 品名 品目 備考 摘要 件名 日付 日時 場所 電話 科目 項目 内容 区分 " +
	"所属 役職 性別 年齢 期間 期限 納期 残高 税額 現金 預金 土地 建物 商品 売上 名称 番号 目的 理由 内訳 附則 目次"

// JoinPaddedLabels closes the gap in each label such as "合　　計", which would otherwise be two cells of a table.
func JoinPaddedLabels(glyphs []Glyph) {
	const maxLetterGap, minGap, maxGap = 0.5, 1.2, 8
	isAttached := func(i int) bool { // reports whether glyphs i-1 and i are adjacent letters
		return i > 0 && i < len(glyphs) && Abs(glyphs[i].Y-glyphs[i-1].Y) < 0.1*glyphs[i].Size &&
			Abs(glyphs[i].X-glyphs[i-1].GetRight()) < maxLetterGap*glyphs[i].Size && unicode.IsLetter(glyphs[i-1].Character) && unicode.IsLetter(glyphs[i].Character)
	}
	for i := 1; i < len(glyphs); i++ {
		first, second := &glyphs[i-1], &glyphs[i]
		if !IsHan(second.Character) {
			continue
		}
		gap := (second.X - first.GetRight()) / first.Size
		if gap > minGap && gap < maxGap && first.Y == second.Y && IsHan(first.Character) && !isAttached(i-1) && !isAttached(i+1) &&
			strings.Contains(paddedLabels, first.GetText()+second.GetText()) {
			first.Advance = second.X - first.X
			second.HasSpaceBefore = false
		}
	}
}
