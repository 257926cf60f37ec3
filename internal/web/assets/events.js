// Receives the server's change events. A browser opens at most 6 connections to a host, so the visible tabs share one stream:
// the tab that holds a lock reads it and broadcasts each event. A hidden tab does nothing until it is shown.

const channel = new BroadcastChannel("skillmcp");

/** Calls handleChange when the page may be stale, and when the stream fails. */
export function subscribeToChanges(handleChange) {
  let subscription;
  const updateSubscription = () => {
    subscription?.abort();
    if (document.hidden) return;
    subscription = new AbortController();
    const { signal } = subscription;
    navigator.locks.request(location.pathname, { signal }, () => relayEvents(signal, handleChange)).catch((error) => {
      if (!signal.aborted) throw error;
    });
    handleChange();
  };
  document.addEventListener("visibilitychange", updateSubscription);
  channel.addEventListener("message", ({ data }) => {
    if (data.homePath && data.homePath !== location.pathname) {
      // One origin has one server at a time, so the server has restarted with a new secret.
      history.replaceState(history.state, "", data.homePath + location.search);
      location.reload();
    } else if (data.isChange && !document.hidden) {
      handleChange();
    }
  });
  updateSubscription();
}

/** Tells the other tabs the secret path of this one, which the server has just accepted. */
export function announceHomePath() {
  channel.postMessage({ homePath: location.pathname });
}

/** Passes each event of the stream to this tab and the others, until signal is aborted. */
async function relayEvents(signal, handleChange) {
  if (signal.aborted) return;
  const stream = new EventSource("events");
  const relayEvent = () => {
    channel.postMessage({ isChange: true });
    handleChange();
  };
  stream.addEventListener("message", relayEvent);
  stream.addEventListener("error", relayEvent);
  await new Promise((resolve) => signal.addEventListener("abort", resolve));
  stream.close();
}
