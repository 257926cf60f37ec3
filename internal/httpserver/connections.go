package httpserver

import (
	"container/list"
	"net"
	"net/http"
	"sync"
)

// maxIdleConnections limits the memory that idle connections use if the file descriptor limit is high.
const maxIdleConnections = 4096

// idleConnections tracks the connections that wait for a request, and closes the oldest before they exhaust the file descriptors.
type idleConnections struct {
	mu       sync.Mutex
	queue    list.List // net.Conn values, oldest first
	elements map[net.Conn]*list.Element
}

// updateState records that conn is in state, and closes the oldest idle connection if conn is new and the idle count exceeds the
// limit. It is the ConnState hook of an [http.Server].
func (c *idleConnections) updateState(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeConnection(conn)
	if state == http.StateNew || state == http.StateIdle {
		c.elements[conn] = c.queue.PushBack(conn)
	}
	if state == http.StateNew && c.queue.Len() > min(maxIdleConnections, getDescriptorLimit()/2) {
		evicted := c.queue.Front().Value.(net.Conn)
		c.removeConnection(evicted)
		go func() { _ = evicted.Close() }() // Closing a TLS connection writes to it, which can block.
	}
}

func (c *idleConnections) removeConnection(conn net.Conn) {
	element := c.elements[conn]
	if element != nil {
		c.queue.Remove(element)
		delete(c.elements, conn)
	}
}
