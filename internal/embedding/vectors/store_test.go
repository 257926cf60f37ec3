package vectors

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"skillmcp/internal/platformtest"
)

func generateValues(seed Key) []float32 {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	values := make([]float32, 100)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func generateVector(key Key) Vector { return Quantize(key, generateValues(key)) }

func addRange(s *Store, start, end Key) {
	for key := start; key < end; key++ {
		s.AddVectors([]Vector{generateVector(key)})
	}
}

// listMissingKeys returns the keys from 1 to lastKey for which s does not return the generated vector.
func listMissingKeys(s *Store, lastKey Key) (missing []Key) {
	for key := Key(1); key <= lastKey; key++ {
		if row := s.FindRow(key); row == NoRow || !slices.Equal(s.ReadVector(row, nil), generateVector(key)) {
			missing = append(missing, key)
		}
	}
	return missing
}

func TestSimilarityApproximatesCosine(t *testing.T) {
	for key := range Key(100) {
		a, b := generateValues(key), generateValues(key/2)
		var product, squaresA, squaresB float64
		for i := range a {
			product += float64(a[i] * b[i])
			squaresA += float64(a[i] * a[i])
			squaresB += float64(b[i] * b[i])
		}
		expected := product / math.Sqrt(squaresA*squaresB)
		if actual := Quantize(0, a).ComputeSimilarity(Quantize(0, b)); math.Abs(float64(actual)-expected) > 0.005 {
			t.Errorf("the similarity for seed %d is %v; expected %v", key, actual, expected)
		}
	}
}

func TestStoresShareOneFile(t *testing.T) {
	dir := platformtest.CreateCacheDir(t)
	var writers sync.WaitGroup
	for i := range Key(4) {
		writers.Go(func() { addRange(Open(dir, "m", generateVector(0)), 1+20*i, 21+20*i) })
	}
	writers.Wait()
	if missing := listMissingKeys(Open(dir, "m", generateVector(0)), 80); missing != nil {
		t.Errorf("the keys %v are missing", missing)
	}
	for _, other := range []*Store{Open(dir, "other", generateVector(0)), Open(dir, "m", generateVector(999)), Open(dir, "m", Quantize(0, []float32{1}))} {
		if other.FindRow(1) != NoRow {
			t.Errorf("another model uses the vectors in %s", other.file.Name())
		}
	}
}

func TestStoreSkipsDamagedRecords(t *testing.T) {
	dir := platformtest.CreateCacheDir(t)
	s := Open(dir, "m", generateVector(0))
	addRange(s, 1, 6)
	if _, err := s.file.WriteAt([]byte("damage"), int64(2*s.recordSize+20)); err != nil {
		t.Fatal(err)
	}
	if err := s.file.Truncate(int64(5*s.recordSize + 7)); err != nil {
		t.Fatal(err)
	}
	if missing := listMissingKeys(s, 5); !slices.Equal(missing, []Key{2, 5}) || !s.IsDamaged() {
		t.Errorf("the open store lacks %v, and IsDamaged is %v; expected 2, 5 and true", missing, s.IsDamaged())
	}
	addRange(Open(dir, "m", generateVector(0)), 5, 8)
	if missing := listMissingKeys(Open(dir, "m", generateVector(0)), 7); !slices.Equal(missing, []Key{2}) {
		t.Errorf("a new store lacks %v; expected 2", missing)
	}
}

func TestStoreWorksWithoutCacheDirectory(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := Open(file, "m", generateVector(0))
	addRange(s, 1, 4)
	if missing := listMissingKeys(s, 3); missing != nil {
		t.Errorf("the keys %v are missing", missing)
	}
}

func TestSelectCandidatesIncludesNearestRow(t *testing.T) {
	s := Open("", "m", generateVector(0))
	addRange(s, 1, 201)
	rows := []Row{NoRow}
	for key := range Key(200) {
		rows = append(rows, s.FindRow(key+1))
	}
	for _, count := range []int{1, 7, 500} {
		candidates := s.SelectCandidates(generateVector(42), rows, count)
		if len(candidates) != min(count, 200) || !slices.Contains(candidates, 42) || slices.Contains(candidates, 0) {
			t.Errorf("the %d candidates are %v", count, candidates)
		}
	}
}
