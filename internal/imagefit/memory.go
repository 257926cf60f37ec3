package imagefit

import (
	"context"
	"image"
	"runtime/debug"

	"skillmcp/internal/fair"
)

// decodeBudget limits the total memory, in bytes, of concurrent decoding. An image that exceeds it is decoded exclusively.
const decodeBudget = 100_000_000

// Fitter converts the images of one server, with one memory budget for decoding. It is safe for concurrent use.
type Fitter struct{ decodeMemory *fair.Semaphore }

// NewFitter returns a Fitter with a memory budget of decodeBudget bytes.
func NewFitter() *Fitter {
	return &Fitter{decodeMemory: fair.NewSemaphore(decodeBudget, decodeBudget)}
}

// reserveDecodeMemory blocks until it acquires the memory to decode s and scale it to size.
// Calling release returns that memory to the budget.
func (f *Fitter) reserveDecodeMemory(ctx context.Context, s source, size image.Point) (release func(), err error) {
	const bytesPerPixel = 2 * 4 // This covers the scaled image and one rotated or smaller copy.
	memory := s.memoryBytes + int64(size.X*size.Y)*bytesPerPixel
	releaseBudget, err := f.decodeMemory.Acquire(ctx, memory)
	if err != nil || memory <= decodeBudget {
		return releaseBudget, err
	}
	// Collect garbage before and after an image over the budget, so that its peak memory does not add to that of other images.
	debug.FreeOSMemory()
	return func() {
		debug.FreeOSMemory()
		releaseBudget()
	}, nil
}
