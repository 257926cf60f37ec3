package multitenant

import (
	"fmt"
	"net/http"
	"time"

	// The official Prometheus client would add a millisecond to every startup, including on stdio.
	"github.com/VictoriaMetrics/metrics"

	"skillmcp/internal/audit"
	"skillmcp/internal/engine"
)

const metricsPath = "/metrics"

// serverMetrics contains the Prometheus metrics. They include no caller or skill names, because every caller may read them.
type serverMetrics struct {
	set       *metrics.Set
	durations *metrics.PrometheusHistogram
}

func newServerMetrics(e *engine.Engine) serverMetrics {
	metrics.ExposeMetadata(true)
	set := metrics.NewSet()
	set.NewGauge("skillmcp_skills", func() float64 { return float64(len(e.GetView(nil).Entries)) })
	buckets := metrics.ExponentialBuckets(0.00025, 4, 10)
	return serverMetrics{set, set.NewPrometheusHistogramExt("skillmcp_http_request_duration_seconds", buckets)}
}

// recordRequest counts a finished request by the status of w, and records the time since start unless w is a stream.
func (m serverMetrics) recordRequest(w *responseWriter, start time.Time) {
	m.set.GetOrCreateCounter(fmt.Sprintf(`skillmcp_http_requests_total{code="%d"}`, w.status)).Inc()
	if !w.isStream {
		m.durations.Update(time.Since(start).Seconds())
	}
}

func (m serverMetrics) countEvent(e audit.Event) {
	m.set.GetOrCreateCounter(`skillmcp_actions_total{action="` + e.Action + `",outcome="` + e.Outcome + `"}`).Inc()
}

func (m serverMetrics) writeMetrics(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	m.set.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}
