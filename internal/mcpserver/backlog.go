package mcpserver

import (
	"context"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"skillmcp/internal/fair"
)

const (
	// maxRunning limits the concurrent requests, and maxRunningPerKind the concurrent requests for one tool or method. A queue of
	// slow scripts therefore does not delay a load_skill or ping request.
	maxRunning, maxRunningPerKind = 256, 64
	// requestOverhead estimates the bytes that a pending request uses in addition to its JSON text.
	requestOverhead = 8 << 10
	// fullBacklogTimeout is the maximum time that enqueueRequest waits for capacity in a full backlog.
	fullBacklogTimeout = 5 * time.Second
)

var errBacklogFull = errors.New("too many requests are pending; wait for their responses or cancel some, then retry this request")

// backlog limits the requests that have been read from stdio and have no response yet.
type backlog struct {
	pendingBytes, slots *fair.Semaphore
	isStalled           bool // true if the last wait in enqueueRequest timed out
}

func newBacklog(pendingBytes *fair.Semaphore) *backlog {
	return &backlog{pendingBytes: pendingBytes, slots: fair.NewSemaphore(maxRunning, maxRunningPerKind)}
}

// enqueueRequest reserves capacity for request in b.pendingBytes, and blocks if the backlog is full. After a timeout, it fails
// without blocking until capacity is available, because the next message may be a cancellation. It is not safe for concurrent use.
func (b *backlog) enqueueRequest(ctx context.Context, request clientMessage) (dequeue func(), err error) {
	size := int64(len(request.body) + len(request.arguments) + requestOverhead)
	dequeue, isAvailable := b.pendingBytes.TryAcquire(size)
	if isAvailable {
		b.isStalled = false
		return dequeue, nil
	}
	if b.isStalled {
		return nil, errBacklogFull
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fullBacklogTimeout, errBacklogFull)
	defer cancel()
	dequeue, err = b.pendingBytes.Acquire(ctx, size)
	b.isStalled = err != nil
	return dequeue, err
}

// acquireSlot blocks until a concurrency slot is available for request. A subscriptions/listen request uses no slot, because it
// runs until it is canceled.
func (b *backlog) acquireSlot(ctx context.Context, request clientMessage) (release func(), err error) {
	if request.Method == string(mcp.MethodSubscriptionsListen) {
		return func() {}, nil
	}
	return b.slots.Acquire(fair.WithCaller(ctx, request.Method+" "+request.Params.Name), 1)
}
