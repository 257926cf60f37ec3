package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// gracePeriod is the delay between closing the input and canceling the running requests.
	gracePeriod = 10 * time.Second
	// cleanupTimeout is the maximum time to wait for canceled requests to remove their temporary files and respond.
	cleanupTimeout = 3 * time.Second
	maxIdleWorkers = 16
)

var errUnsentResponses = errors.New("the client closed standard input, and some responses could not be written")

// stdioConn is the connection to one client over a pair of pipes. It replaces the stdio loop of mcp-go, which has no limit
// on the line length, responds to canceled requests, and drops the requests that are running when the input is closed.
type stdioConn struct {
	*Server
	session        *stdioSession
	backlog        *backlog
	outgoing       chan []byte  // encoded responses and requests for the client
	writtenCount   atomic.Int64 // number of messages from outgoing that were written
	lastRequestID  atomic.Int64 // ID of the server's last request to the client
	resultChannels sync.Map     // maps the ID of a server request to the chan json.RawMessage for its result
	running        cancelTable
	acceptsBatches bool // guarded by readMu
	// handlersMu is read-locked while a message is handled. It is locked permanently before outgoing is closed.
	handlersMu sync.RWMutex
	// inputCtx is done when the input is closed, with the read error as its cause.
	inputCtx    context.Context
	cancelInput context.CancelCauseFunc

	idleWorkerCount atomic.Int32 // number of workers that wait for readMu
	readMu          sync.Mutex   // guards reader
	reader          *bufio.Reader
}

// ServeStdio handles the requests read from in, until in reaches EOF or ctx is done. It writes only protocol messages to out.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &stdioConn{Server: s, backlog: newBacklog(s.pendingBytes), outgoing: make(chan []byte), reader: bufio.NewReaderSize(in, 64<<10)}
	c.session = &stdioSession{notifications: make(chan mcp.JSONRPCNotification, 2*maxSubscriptions), sendRequest: c.sendRequest}
	ctx, cancel := context.WithCancel(s.mcp.WithContext(ctx, c.session))
	defer cancel()
	c.inputCtx, c.cancelInput = context.WithCancelCause(ctx)

	writeResult := make(chan error, 1)
	go func() { writeResult <- c.writeMessages(out, cancel) }()
	go c.runWorker(ctx) // A read cannot be interrupted, so ServeStdio does not wait for this goroutine to exit.
	<-c.inputCtx.Done()
	readErr := context.Cause(c.inputCtx)
	isStopped := ctx.Err() != nil
	if errors.Is(readErr, io.EOF) || isStopped {
		readErr = nil
	}
	go func() {
		c.handlersMu.Lock()
		close(c.outgoing)
	}()
	go c.cancelAfterGracePeriod(ctx, cancel)
	select {
	case err := <-writeResult:
		return errors.Join(readErr, err)
	case <-ctx.Done():
	}
	// The wait needs a timeout, because a write to a client that does not read cannot be interrupted.
	select {
	case err := <-writeResult:
		return errors.Join(readErr, err)
	case <-time.After(cleanupTimeout):
	}
	if isStopped {
		return nil
	}
	return errUnsentResponses
}

// cancelAfterGracePeriod calls cancel after gracePeriod. It waits longer while at least one response is written per second,
// so that a piped batch of requests completes.
func (c *stdioConn) cancelAfterGracePeriod(ctx context.Context, cancel func()) {
	defer cancel()
	lastCount := int64(-1)
	delay := gracePeriod - time.Second
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
		count := c.writtenCount.Load()
		if count == lastCount {
			return
		}
		lastCount = count
		delay = time.Second
	}
}

// runWorker reads and handles messages until the input is closed or maxIdleWorkers other workers are idle. The worker that reads a
// request also handles it, because the latency of a thread wakeup is comparable to that of loading a skill. One worker is always
// available to read, so that a cancellation is received regardless of the number of pending requests.
func (c *stdioConn) runWorker(ctx context.Context) {
	for {
		idleCount := c.idleWorkerCount.Add(1)
		if idleCount > maxIdleWorkers {
			c.idleWorkerCount.Add(-1)
			return
		}
		c.readMu.Lock()
		c.idleWorkerCount.Add(-1)
		if c.inputCtx.Err() != nil {
			c.readMu.Unlock()
			return
		}
		line, isOversized, err := readLine(c.reader, maxRequestBytes)
		c.handlersMu.RLock()
		finishMessage := c.dispatchLine(ctx, line, isOversized)
		if err != nil {
			c.cancelInput(err)
		} else if c.idleWorkerCount.Load() == 0 {
			go c.runWorker(ctx)
		}
		c.readMu.Unlock()
		if finishMessage != nil {
			finishMessage()
		}
		c.handlersMu.RUnlock()
	}
}

// writeMessages writes notifications and outgoing messages to out until c.outgoing is closed. The notifications of a call
// are written before its response. After a write error, it calls cancel and discards all further messages.
func (c *stdioConn) writeMessages(out io.Writer, cancel func()) (err error) {
	writeLine := func(line []byte) {
		if err != nil {
			return
		}
		if _, err = out.Write(line); err != nil {
			cancel()
		}
	}
	notifications := c.session.notifications
	for {
		select {
		case notification := <-notifications:
			writeLine(encodeMessage(notification))
		case line, ok := <-c.outgoing:
			for len(notifications) > 0 {
				writeLine(encodeMessage(<-notifications))
			}
			if !ok {
				return err
			}
			writeLine(line)
			c.writtenCount.Add(1)
		}
	}
}

// dispatchLine parses line and performs the steps that must run in input order.
// It returns a function for the steps that can run concurrently with later messages, or nil if none remain.
func (c *stdioConn) dispatchLine(ctx context.Context, line []byte, isOversized bool) func() {
	// PowerShell prefixes piped text with a byte order mark.
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if len(line) == 0 && !isOversized {
		return nil
	}
	if c.acceptsBatches && !isOversized && isBatch(line) {
		return c.dispatchBatch(ctx, line)
	}
	message, errorResponse := parseMessage(line, isOversized)
	if errorResponse != nil {
		c.sendResponse(ctx, errorResponse)
		return nil
	}
	return c.dispatchMessage(ctx, message)
}

// dispatchMessage implements [stdioConn.dispatchLine] for one valid message.
func (c *stdioConn) dispatchMessage(ctx context.Context, message clientMessage) func() {
	switch {
	case message.Method == string(mcp.MethodNotificationCancelled):
		c.running.cancelRequest("", message)
	case message.Method == "" && c.deliverResponse(message):
	case message.Method == string(mcp.MethodInitialize): // Later messages depend on the initialize result.
		c.acceptsBatches = message.Params.ProtocolVersion == batchRevision
		c.handleMessage(ctx, message)
		// Only a legacy client receives notifications without subscribing. The error for a repeated registration is harmless.
		_ = c.mcp.RegisterSession(ctx, c.session)
	case message.Method == string(mcp.MethodNotificationInitialized), message.Method == mcp.MethodNotificationRootsListChanged:
		return c.requestLegacyRoots(ctx)
	case message.ID == nil:
		c.handleMessage(ctx, message)
	default:
		return c.enqueueRequest(ctx, message)
	}
	return nil
}

// sendRequest sends a request with method and params to the client and waits for its result.
// It must be called while a message is handled, which guarantees that c.outgoing is open.
func (c *stdioConn) sendRequest(ctx context.Context, method mcp.MCPMethod, params any) (json.RawMessage, error) {
	id := c.lastRequestID.Add(1)
	results := make(chan json.RawMessage, 1)
	c.resultChannels.Store(strconv.FormatInt(id, 10), results)
	defer c.resultChannels.Delete(strconv.FormatInt(id, 10))
	request := mcp.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(id), Method: string(method), Params: params}
	c.outgoing <- encodeMessage(request)
	select {
	case result := <-results:
		return result, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.inputCtx.Done():
	}
	select { // The response may have been the last line of the input.
	case result := <-results:
		return result, nil
	default:
		return nil, io.EOF
	}
}

// deliverResponse passes the result in message to the [stdioConn.sendRequest] call that waits for it,
// and reports whether message is a response. The result of an error response is empty.
func (c *stdioConn) deliverResponse(message clientMessage) bool {
	var response struct {
		Result json.RawMessage `json:"result"`
		Error  json.RawMessage `json:"error"`
	}
	_ = json.Unmarshal(message.body, &response) // parseMessage has validated the JSON.
	if results, ok := c.resultChannels.LoadAndDelete(string(message.ID)); ok {
		results.(chan json.RawMessage) <- response.Result
	}
	return response.Result != nil || response.Error != nil
}

// enqueueRequest adds request to the backlog, where it can be canceled, and returns the function that handles it.
// If the backlog is full, it sends an error response and returns nil.
func (c *stdioConn) enqueueRequest(ctx context.Context, request clientMessage) func() {
	dequeue, err := c.backlog.enqueueRequest(ctx, request)
	if err != nil {
		c.sendResponse(ctx, newErrorResponse(request.ID, mcp.INTERNAL_ERROR, err.Error()))
		return nil
	}
	if request.Method == string(mcp.MethodSubscriptionsListen) { // This request runs until it is canceled.
		ctx = c.inputCtx
	}
	ctx, remove := c.running.addRequest(ctx, "", request)
	return func() {
		defer dequeue()
		defer remove()
		release, err := c.backlog.acquireSlot(ctx, request)
		if err != nil {
			c.sendResponse(ctx, newErrorResponse(request.ID, mcp.INTERNAL_ERROR, "the server stopped before the request ran"))
			return
		}
		defer release()
		c.roots.waitForRoots()
		c.handleMessage(ctx, request)
	}
}

// handleMessage passes message to mcp-go and sends the response. If mcp-go returns "method not found" for a Skills extension
// method, the response of [Server.handleExtensionRequest] is sent instead.
func (c *stdioConn) handleMessage(ctx context.Context, message clientMessage) {
	var response any = c.mcp.HandleMessage(message.attachArguments(ctx), message.body)
	errorResponse, isError := response.(mcp.JSONRPCError)
	if isError && errorResponse.Error.Code == mcp.METHOD_NOT_FOUND && extensionMethods[message.Method] != nil {
		response = c.handleExtensionRequest(ctx, message)
	} else if isError && errorResponse.ID.IsNil() { // mcp-go would send a null ID.
		response = newErrorResponse(nil, errorResponse.Error.Code, errorResponse.Error.Message)
	}
	c.sendResponse(ctx, response)
}

// sendResponse sends response, or adds it to the batch of ctx. It does nothing if response is nil, or if the client has canceled
// the request of ctx.
func (c *stdioConn) sendResponse(ctx context.Context, response any) {
	switch batch, isInBatch := ctx.Value(responseBatchKey{}).(*responseBatch); {
	case response == nil || errors.Is(context.Cause(ctx), errCanceledByClient):
	case isInBatch:
		batch.addResponse(encodeMessage(response))
	default:
		c.outgoing <- encodeMessage(response)
	}
}
