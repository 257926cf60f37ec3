package render

import (
	"bytes"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// A body can contain a million $N tokens, so each of these regular expressions is matched against only a few bytes.
var (
	// amountSuffix matches the part of an amount after its first digit, as in $1.50 or $5k.
	amountSuffix = text.NewLazyRegexp(`^([0-9A-Za-z+%]|[.,][0-9])`)
	afterPrice   = text.NewLazyRegexp(`(?i)^( ?(/ ?|per |an? )(mo|month|yr|year|day|week|hr|hour|min|minute` +
		`|user|seat|unit|call|request|run|image|page|share|click|gb|1?[km]|million)\b` +
		`| (per|each|apiece|usd|dollars?|million|billion|trillion|monthly|yearly|off|fee|spent)\b` +
		`| ?[-–~〜] ?\$?[0-9]([0-9kmb]|[.,][0-9])| to \$[0-9]([0-9kmb]|[.,][0-9])|[-–~〜][0-9]| ?(ドル|/ ?(月|年|ユーザー)))`)
	beforePrice = text.NewLazyRegexp(`(?i)(\b(costs?|costing|pays?|paid|spends?|spent|charges?|charged` +
		`|worth|priced at|(price|fee|cost)s? (is|are))[ *~]+` +
		`|\b(price|cost|fee|budget|tier|total)s?\**:[ *]*|\bUS` +
		`|(月額|年額|料金|価格|費用|予算|有料|プラン)[はが:： ]*)$`)
	// beforeZero and afterZero match the text around a $0 that denotes zero dollars, as in "down to $0".
	beforeZero = text.NewLazyRegexp(`(?i)(\b(to|at|from|only|just|is|was)|[=~≈]) ?\**$`)
	afterZero  = text.NewLazyRegexp(`(?i)^[ -]([a-z]+ing|of|down|ad|ads|arr|mrr)\b`)

	moneyWords = strings.Fields(`balance bill budget cash charge cost dollar fee free money
		paid pay price pricing profit revenue saving spend tier`)
	japaneseMoneyWords = strings.Fields("料金 価格 費用 無料 円")
)

// maxPhraseLength exceeds the length of every phrase in beforePrice and beforeZero, without its trailing separators.
const maxPhraseLength = 12

// getLastPhrase returns the suffix of before that beforePrice or beforeZero can match.
// endsInLetter reports whether the last character before the trailing separators can be a letter.
func getLastPhrase(before []byte) (phrase []byte, endsInLetter bool) {
	end := len(bytes.TrimRight(before, " *~:：はが"))
	return before[max(0, end-maxPhraseLength):], end > 0 && before[end-1] >= 'A'
}

// isPrice reports whether a $N is a price, based on the adjacent text in before and after.
func isPrice(before, after []byte) bool {
	phrase, endsInLetter := getLastPhrase(before)
	return amountSuffix().Match(after) || afterPrice().Match(after) || endsInLetter && beforePrice().Match(phrase)
}

// isZeroAmount reports whether a $0 denotes zero dollars, based on the adjacent text in before and after.
func isZeroAmount(before, after []byte) bool {
	phrase, _ := getLastPhrase(before)
	return beforeZero().Match(phrase) || afterZero().Match(after)
}

// mentionsMoney reports whether line contains one of moneyWords, singular or plural, or one of japaneseMoneyWords.
func mentionsMoney(line []byte) bool {
	for offset := 0; offset < len(line); offset++ {
		word := line[offset:][:measureWord(line[offset:])]
		offset += len(word)
		if len(word) >= len("fee") && slices.Contains(moneyWords, strings.TrimSuffix(strings.ToLower(string(word)), "s")) {
			return true
		}
	}
	return slices.ContainsFunc(japaneseMoneyWords, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}
