package embedding

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"skillmcp/internal/embedding/vectors"
)

// minMatchedPairs is the number of a language's six pairs that a model must match. Random vectors pass in under 1% of tests.
const minMatchedPairs = 4

// language is a language for which an English-only model returns noise, which would make the ranking worse than words alone.
type language struct {
	name string
	// phrases contains pairs of related phrases without a common character, separated by spaces.
	phrases string
}

var languages = [...]language{
	{"Japanese", "病院の医師 ドクターと看護婦 激しい雨 悪天候と嵐 お金を払う 請求書の決済 犬と猫 ペットの動物 電車に乗る 鉄道の駅 美味しい料理 レストランの夕食"},
	{"Chinese", "医生看病 护士照顾患者 下大雨 天气恶劣 付钱 银行转账 狗和猫 宠物 坐火车 铁路运输 美味的菜 餐厅晚饭"},
	{"Korean", "병원의사 간호와진료 폭우 나쁜날씨 돈을내다 요금결제 개와고양이 반려동물 기차를타다 철도역 맛있는요리 식당저녁밥"},
}

// detectLanguages returns the elements of languages in which query may be written.
func detectLanguages(query string) []language {
	hasScript := func(scripts ...*unicode.RangeTable) bool {
		return strings.ContainsFunc(query, func(r rune) bool { return r > unicode.MaxASCII && unicode.In(r, scripts...) })
	}
	switch {
	case hasScript(unicode.Hiragana, unicode.Katakana):
		return languages[:1]
	case hasScript(unicode.Hangul):
		return languages[2:]
	case hasScript(unicode.Han):
		return languages[:2]
	}
	return nil
}

// findUnsupportedLanguage returns the name of the language of query if m does not support it, and otherwise "".
func (s *Service) findUnsupportedLanguage(ctx context.Context, m *model, query string, timeout time.Duration) (string, error) {
	var names []string
	for _, language := range detectLanguages(query) {
		isSupported, isKnown := m.languageSupport.Load(language.name)
		if !isKnown {
			var err error
			isSupported, err = s.testLanguage(ctx, language, timeout)
			if err != nil {
				return "", err
			}
			m.languageSupport.Store(language.name, isSupported)
		}
		if isSupported == true {
			return "", nil
		}
		names = append(names, language.name)
	}
	return strings.Join(names, " or "), nil
}

// testLanguage reports whether the model finds the second phrase of a pair by the first, for at least minMatchedPairs pairs.
func (s *Service) testLanguage(ctx context.Context, language language, timeout time.Duration) (bool, error) {
	values, err := s.embedQueries(ctx, strings.Fields(language.phrases), timeout)
	if err != nil {
		return false, err
	}
	var queries, answers []vectors.Vector
	for pair := range slices.Chunk(values[1:], 2) {
		if pair[0] != nil && pair[1] != nil {
			queries = append(queries, vectors.Quantize(0, pair[0]))
			answers = append(answers, vectors.Quantize(0, pair[1]))
		}
	}
	matchCount := 0
	for i, query := range queries {
		expected := query.ComputeSimilarity(answers[i])
		isAsSimilar := func(other vectors.Vector) bool { return query.ComputeSimilarity(other) >= expected }
		if !slices.ContainsFunc(answers[:i], isAsSimilar) && !slices.ContainsFunc(answers[i+1:], isAsSimilar) {
			matchCount++
		}
	}
	return matchCount >= minMatchedPairs, nil
}
