package browser

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

// maxMessageSize limits the size of a message from the browser. The largest expected message is a screenshot.
const maxMessageSize = 64 << 20

// object contains the parameters of a DevTools command.
type object = map[string]any

// message is a DevTools response or event.
type message struct {
	ID             int
	Method         string
	Params, Result json.RawMessage
	Error          *struct{ Message string }
}

// connection is a client of the Chrome DevTools Protocol, with NUL-terminated JSON messages. It is safe for concurrent use.
type connection struct {
	output io.Writer
	// closed is closed when the browser's output has ended. err is then the cause.
	closed chan struct{}
	err    error

	mu        sync.Mutex // guards lastID and responses
	lastID    int
	responses map[int]chan message
}

func newConnection(output io.Writer) *connection {
	return &connection{output: output, closed: make(chan struct{}), responses: map[int]chan message{}}
}

// receiveMessages reads input until it ends, and calls handleEvent for each event. handleEvent must not wait for a response.
func (c *connection) receiveMessages(input io.Reader, handleEvent func(method string, params json.RawMessage)) {
	defer close(c.closed)
	scanner := bufio.NewScanner(input)
	scanner.Buffer(make([]byte, 64<<10), maxMessageSize)
	scanner.Split(newMessageSplitter())
	for scanner.Scan() {
		var m message
		if err := json.Unmarshal(scanner.Bytes(), &m); err != nil {
			c.err = fmt.Errorf("the browser sent an invalid message: %w", err)
			return
		}
		c.mu.Lock()
		response := c.responses[m.ID]
		delete(c.responses, m.ID)
		c.mu.Unlock()
		if response != nil {
			response <- m
		} else if m.Method != "" {
			handleEvent(m.Method, m.Params)
		}
	}
	c.err = cmp.Or(scanner.Err(), io.ErrUnexpectedEOF)
}

// newMessageSplitter returns a function that splits at NUL bytes. It searches each byte once, although a message takes many reads.
func newMessageSplitter() bufio.SplitFunc {
	searchedCount := 0
	return func(data []byte, _ bool) (advance int, token []byte, err error) {
		index := bytes.IndexByte(data[searchedCount:], 0)
		if index < 0 {
			searchedCount = len(data)
			return 0, nil, nil
		}
		end := searchedCount + index
		searchedCount = 0
		return end + 1, data[:end], nil
	}
}

// sendCommand sends a command to the target of sessionID, or to the browser if sessionID is "". It does not wait for the response.
func (c *connection) sendCommand(sessionID, method string, params object) <-chan message {
	response := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	command := object{"id": c.lastID, "method": method}
	c.responses[c.lastID] = response
	c.mu.Unlock()
	if sessionID != "" {
		command["sessionId"] = sessionID
	}
	if params != nil {
		command["params"] = params
	}
	encoded, _ := json.Marshal(command)       // The parameters contain only strings, bytes and finite numbers.
	_, _ = c.output.Write(append(encoded, 0)) // If the browser has exited, receiveMessages reports the cause.
	return response
}

// callCommand sends a command like sendCommand, waits for the response, and decodes it into result, unless that is nil.
func (c *connection) callCommand(ctx context.Context, sessionID, method string, params object, result any) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.closed:
		return c.err
	case response := <-c.sendCommand(sessionID, method, params):
		if response.Error != nil {
			return fmt.Errorf("the browser rejected %s: %s", method, response.Error.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(response.Result, result)
	}
}
