package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/store/unpack"
	"skillmcp/internal/text"
)

const (
	downloadTimeout = 10 * time.Minute
	maxRedirects    = 10
)

var errDownloadTooLarge = errors.New("the download is over the limit of " + text.FormatSize(unpack.MaxSourceBytes))

// downloader downloads the files of one source, and limits their total size. It is safe for concurrent use.
type downloader struct {
	source     *url.URL
	user       *url.Userinfo
	totalBytes atomic.Int64
}

// newDownloader returns a downloader for spec, whose From must be a valid URL.
func newDownloader(spec lockfile.SourceSpec) *downloader {
	source, _ := url.Parse(spec.From)
	return &downloader{source: source, user: spec.Credentials}
}

// checkRequest returns an error if request, which follows the redirects in via, must not be sent.
func (d *downloader) checkRequest(request *http.Request, via []*http.Request) error {
	switch {
	case len(via) > maxRedirects:
		return fmt.Errorf("the server redirected over %d times", maxRedirects)
	case d.source.Scheme == "https" && request.URL.Scheme != "https":
		return errors.New("the https source refers to a URL that is not https")
	}
	return nil
}

// sendRequest returns the successful response to a GET of address. The source's credentials are sent only to its own host.
func (d *downloader) sendRequest(ctx context.Context, address string) (response *http.Response, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err == nil {
		err = d.checkRequest(request, nil)
	}
	if err == nil {
		if request.URL.Host == d.source.Host {
			request.URL.User = d.user
		}
		response, err = (&http.Client{Timeout: downloadTimeout, CheckRedirect: d.checkRequest}).Do(request)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, urlErr.Err // the URL is omitted, because it may contain a signature
	}
	if err == nil && response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		err = fmt.Errorf("the server returned %d %s", response.StatusCode, http.StatusText(response.StatusCode))
		if d.user == nil && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden) {
			err = fmt.Errorf("%w; if it needs a password, run skillmcp add with USER:PASSWORD@ before the URL's host", err)
		}
		return nil, err
	}
	return response, err
}

// saveFile downloads address to path, and returns the hexadecimal SHA-256 hash of the content.
func (d *downloader) saveFile(ctx context.Context, address, path string) (hash string, err error) {
	response, err := d.sendRequest(ctx, address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.ContentLength > unpack.MaxSourceBytes {
		return "", errDownloadTooLarge
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	hash, _, err = unpack.HashContent(io.TeeReader(response.Body, io.MultiWriter((*byteLimiter)(&d.totalBytes), file)))
	return hash, errors.Join(err, file.Close())
}

// byteLimiter is a writer that counts bytes, and fails when the count exceeds [unpack.MaxSourceBytes].
type byteLimiter atomic.Int64

func (l *byteLimiter) Write(data []byte) (int, error) {
	if (*atomic.Int64)(l).Add(int64(len(data))) > unpack.MaxSourceBytes {
		return 0, errDownloadTooLarge
	}
	return len(data), nil
}
