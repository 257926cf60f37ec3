package endpoint

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"skillmcp/internal/text"
)

const (
	maxDetailSize = 200
	maxRetryAfter = time.Hour
)

// Error is a failed request.
type Error struct {
	// Cause continues the sentence "the embeddings endpoint". It contains no text from the endpoint or from the settings.
	Cause string
	// Detail is the message of the endpoint or of the network, without the API key. It may be empty.
	Detail string
	Fix    string
	// IsTransient is true if the same request may succeed later.
	IsTransient bool
	// RetryAfter is the delay that the endpoint requires before the next request, or 0.
	RetryAfter time.Duration

	status      int // 0 unless the status of a response is the cause
	isRejection bool
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return "the embeddings endpoint " + e.Cause
	}
	return "the embeddings endpoint " + e.Cause + " (" + e.Detail + ")"
}

// IsRejection reports whether err may be caused by the number, size or content of the inputs.
func IsRejection(err error) bool {
	requestErr, ok := errors.AsType[*Error](err)
	return ok && requestErr.isRejection
}

// newStatusError returns the error for a response whose status is not 200. It retries the statuses that OpenAI's SDKs retry.
func (c *Client) newStatusError(response *http.Response, body string) *Error {
	status := response.StatusCode
	err := &Error{Cause: fmt.Sprint("returned status ", status), Detail: c.formatDetail(body), Fix: "check url and model", status: status}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		err.Detail = "" // OpenAI's message contains a part of the key.
		err.Fix = "set key-env to a variable that contains a valid API key"
	case status < http.StatusBadRequest:
		location, _, _ := strings.Cut(response.Header.Get("Location"), "?")
		err.Detail = c.formatDetail(location)
		err.Fix = "set url to the final address, because redirects are not followed"
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		err.isRejection = true
	case status == http.StatusNotImplemented: // The server or its model has no embeddings, so a retry cannot succeed.
	case strings.Contains(body, "insufficient_quota"):
		err.Fix = "add credit to the account of the API key"
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests,
		status >= http.StatusInternalServerError:
		err.IsTransient = true
		err.RetryAfter = parseRetryAfter(response.Header)
		err.Fix = "try again later, or read the endpoint's log"
	}
	return err
}

// formatDetail returns the start of message on one line, without the API key.
func (c *Client) formatDetail(message string) string {
	if c.key != "" {
		message = strings.ReplaceAll(message, c.key, "[key]")
	}
	message = text.CollapseWhitespace(strings.ToValidUTF8(text.Truncate(message, 2*maxDetailSize), "?"))
	return text.EscapeControls(text.Truncate(message, maxDetailSize))
}

// parseRetryAfter returns the delay in the header Retry-After-Ms or Retry-After, from 0 to maxRetryAfter.
func parseRetryAfter(header http.Header) time.Duration {
	var seconds float64
	if value, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = value / 1000
	} else if value, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		seconds = value
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(date).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}
