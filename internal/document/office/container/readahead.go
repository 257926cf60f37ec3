package container

import (
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// minReadAheadSize is the size of a part from which a second goroutine saves more time than it costs.
const minReadAheadSize = 256 << 10

// decompressorPool reuses the 40 KiB state of a decompressor, because a presentation has hundreds of small parts.
// This flate package is faster than that of the standard library.
type decompressorPool struct{ pool sync.Pool }

type pooledDecompressor struct {
	io.ReadCloser
	pool *sync.Pool
}

func (p *decompressorPool) openReader(compressed io.Reader) io.ReadCloser {
	reader, isReused := p.pool.Get().(io.ReadCloser)
	if !isReused || reader.(flate.Resetter).Reset(compressed, nil) != nil {
		reader = flate.NewReader(compressed)
	}
	return pooledDecompressor{reader, &p.pool}
}

func (d pooledDecompressor) Close() error {
	d.pool.Put(d.ReadCloser)
	return nil
}

type chunk struct {
	data []byte
	err  error
}

// readAheadReader decompresses in another goroutine while the caller parses.
type readAheadReader struct {
	filled  chan chunk
	free    chan []byte
	current chunk
	offset  int
}

// startReadAhead returns a reader of source, which its goroutine uses until stop returns.
func startReadAhead(source io.Reader) *readAheadReader {
	const chunkCount, chunkSize = 4, 128 << 10
	r := &readAheadReader{filled: make(chan chunk, chunkCount), free: make(chan []byte, chunkCount)}
	for range chunkCount {
		r.free <- make([]byte, chunkSize)
	}
	go func() {
		defer close(r.filled)
		for buffer := range r.free {
			next := chunk{data: buffer[:0]}
			for len(next.data) < chunkSize && next.err == nil {
				var count int
				count, next.err = source.Read(buffer[len(next.data):chunkSize])
				next.data = buffer[:len(next.data)+count]
			}
			if r.filled <- next; next.err != nil {
				return
			}
		}
	}()
	return r
}

func (r *readAheadReader) Read(buffer []byte) (int, error) {
	if r.offset == len(r.current.data) {
		if r.current.err != nil {
			return 0, r.current.err
		}
		if r.current.data != nil {
			r.free <- r.current.data
		}
		r.current, r.offset = <-r.filled, 0
	}
	count := copy(buffer, r.current.data[r.offset:])
	r.offset += count
	return count, nil
}

// stop waits for the goroutine to end.
func (r *readAheadReader) stop() {
	close(r.free)
	for range r.filled {
		continue
	}
}
