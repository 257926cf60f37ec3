package search

import (
	"math/bits"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// stopWords is the set of English words that are too common to affect ranking. They are indexed only in names and descriptions.
var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`a an the and or but nor so if then than
		as of at by for from in into on onto to with without within about over under up out off
		i me my we us our you your he him his she her it its they them their
		this that these those there here who whom whose which what when where why how
		am is are was were be been being do does did doing done have has had having can could will would shall should may might must
		not no yes all any each every some such both either other another more most much many
		very just only also too again already still even ever
		s t d m ll re ve don doesn didn isn aren won e g eg ie etc via per while because since until after before between through during
		please want wants need needs like get got let lets help use used uses using`) {
		set[w] = true
	}
	return set
}()

// term is the hash that identifies a token in the index. It uses the upper 44 bits, so collisions within a segment are
// rare.
type term uint64

// The bits below termShift contain a payload: a document position and an impact, or a posting count.
const termShift, payloadMask = 20, 1<<20 - 1

func updateHash(hash uint64, b byte) uint64 {
	return (bits.RotateLeft64(hash, 23) ^ uint64(b)) * 0x9E3779B97F4A7C15
}

func hashToken[T string | []byte](token T) (hash uint64) {
	for i := range len(token) {
		hash = updateHash(hash, token[i])
	}
	return hash
}

func mixHash(hash uint64) uint64 {
	high, low := bits.Mul64(hash^0x2545F4914F6CDD1D, 0xD6E8FEB86659FD93)
	return high ^ low
}

// convertHashToTerm converts the token hash to a term. The result is never 0, which is reserved for "no term".
func convertHashToTerm(hash uint64) term { return max(term(mixHash(hash))&^payloadMask, payloadMask+1) }

// computeTerm returns the term and the final kind of token. It detects stop words and stems English words.
func computeTerm(token []byte, hash uint64, k tokenKind) (term, tokenKind) {
	if k != wordToken {
		return convertHashToTerm(hash), k
	}
	spelling := strings.ToLower(string(token))
	if stopWords[spelling] {
		return convertHashToTerm(hash), stopWordToken
	}
	if last := spelling[len(spelling)-1]; len(spelling) < 4 || last < 'a' || last > 'z' {
		return convertHashToTerm(hash), wordToken
	}
	stemmer := snowballstem.NewEnv(spelling)
	english.Stem(stemmer)
	return convertHashToTerm(hashToken(stemmer.Current())), wordToken
}

// computePhraseTerm returns the term for the adjacent words first and second.
func computePhraseTerm(first, second term) term {
	return convertHashToTerm(uint64(first>>termShift ^ second))
}
