package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// maxSubscriptions limits the resource subscriptions of one subscriber.
const maxSubscriptions = 1000

// subscriber is a session of a legacy client, or one subscriptions/listen request of a modern client.
type subscriber struct {
	filter           mcp.SubscriptionFilter
	unsubscribeByURI map[string]func()
	// notify sends a notification. It drops the notification if the client's queue is full.
	notify func(method string, params map[string]any)
}

// subscriberSet contains the receivers of change notifications. It replaces the broadcast of mcp-go,
// which omits the subscription ID on stdio and does not track subscribed resources.
type subscriberSet struct {
	mu    sync.Mutex
	byKey map[any]*subscriber // The key is a session ID, or the *subscriber itself for subscriptions/listen.
}

// addNotifications adds the hooks that track subscribers and their subscriptions.
func (s *Server) addNotifications(hooks *server.Hooks) {
	hooks.AddOnRegisterSession(func(_ context.Context, session server.ClientSession) {
		id := session.SessionID()
		s.subscribers.addSubscriber(id, &subscriber{
			filter: mcp.SubscriptionFilter{ToolsListChanged: true, PromptsListChanged: true, ResourcesListChanged: true},
			notify: func(method string, params map[string]any) {
				_ = s.mcp.SendNotificationToSpecificClient(id, method, params)
			},
		})
	})
	hooks.AddOnUnregisterSession(func(_ context.Context, session server.ClientSession) {
		s.subscribers.removeSubscriber(session.SessionID())
	})
	hooks.AddOnRequestInitialization(s.limitSubscriptions)
	hooks.AddAfterInitialize(func(_ context.Context, _ any, _ *mcp.InitializeRequest, result *mcp.InitializeResult) {
		result.Capabilities.Resources.Subscribe = !s.isStateless
	})
	hooks.AddAfterSubscribe(func(ctx context.Context, _ any, r *mcp.SubscribeRequest, _ *mcp.EmptyResult) {
		s.subscribers.setSubscription(getSessionID(ctx), r.Params.URI, s.service.GetView(getCaller(ctx)).Subscribe(r.Params.URI))
	})
	hooks.AddAfterUnsubscribe(func(ctx context.Context, _ any, r *mcp.UnsubscribeRequest, _ *mcp.EmptyResult) {
		s.subscribers.setSubscription(getSessionID(ctx), r.Params.URI, nil)
	})
	hooks.AddBeforeSubscriptionsListen(s.addListenSubscriber)
}

// addListenSubscriber registers the subscriptions/listen request r, whose ID is id, as a subscriber until ctx is done. It removes
// the URIs beyond maxSubscriptions from r, so that the acknowledgment lists only the accepted URIs.
func (s *Server) addListenSubscriber(ctx context.Context, id any, r *mcp.SubscriptionsListenRequest) {
	filter := &r.Params.Notifications
	filter.ResourceSubscriptions = filter.ResourceSubscriptions[:min(len(filter.ResourceSubscriptions), maxSubscriptions)]
	session := server.ClientSessionFromContext(ctx)
	listener := &subscriber{filter: *filter, notify: func(method string, params map[string]any) {
		meta := map[string]any{mcp.MetaKeySubscriptionID: id}
		notification := mcp.Notification{Method: method, Params: mcp.NotificationParams{Meta: meta, AdditionalFields: params}}
		select {
		case session.NotificationChannel() <- mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: notification}:
		default:
		}
	}}
	unsubscribeFuncs := make([]func(), len(filter.ResourceSubscriptions))
	for i, uri := range filter.ResourceSubscriptions {
		unsubscribeFuncs[i] = s.service.GetView(getCaller(ctx)).Subscribe(uri)
	}
	s.subscribers.addSubscriber(listener, listener)
	for i, uri := range filter.ResourceSubscriptions {
		s.subscribers.setSubscription(listener, uri, unsubscribeFuncs[i])
	}
	context.AfterFunc(ctx, func() { s.subscribers.removeSubscriber(listener) })
}

func getSessionID(ctx context.Context) string {
	return server.ClientSessionFromContext(ctx).SessionID()
}

// limitSubscriptions returns an error if message is a resources/subscribe request of a session that has reached maxSubscriptions.
func (s *Server) limitSubscriptions(ctx context.Context, _, message any) error {
	s.subscribers.mu.Lock()
	session := s.subscribers.byKey[getSessionID(ctx)]
	isFull := session != nil && len(session.unsubscribeByURI) >= maxSubscriptions
	s.subscribers.mu.Unlock()
	if !isFull {
		return nil
	}
	data, _ := message.(json.RawMessage)
	if request, _ := parseMessage(data, false); request.Method == string(mcp.MethodResourcesSubscribe) {
		return fmt.Errorf("a session may subscribe to %d resources at most; unsubscribe from some", maxSubscriptions)
	}
	return nil
}

func (set *subscriberSet) addSubscriber(key any, added *subscriber) {
	set.mu.Lock()
	defer set.mu.Unlock()
	added.unsubscribeByURI = map[string]func(){}
	set.byKey[key] = added
}

// removeSubscriber removes the subscriber with key, if any, and cancels its subscriptions.
func (set *subscriberSet) removeSubscriber(key any) {
	set.mu.Lock()
	removed := set.byKey[key]
	delete(set.byKey, key)
	set.mu.Unlock()
	if removed != nil {
		for _, unsubscribe := range removed.unsubscribeByURI {
			unsubscribe()
		}
	}
}

// setSubscription stores unsubscribe as the subscription to uri of the subscriber with key, and cancels any previous subscription
// to uri. If unsubscribe is nil, it removes the subscription. If key is not registered, it calls unsubscribe immediately.
func (set *subscriberSet) setSubscription(key any, uri string, unsubscribe func()) {
	set.mu.Lock()
	cancelUnused := unsubscribe
	if owner := set.byKey[key]; owner != nil {
		cancelUnused = owner.unsubscribeByURI[uri]
		owner.unsubscribeByURI[uri] = unsubscribe
		if unsubscribe == nil {
			delete(owner.unsubscribeByURI, uri)
		}
	}
	set.mu.Unlock()
	if cancelUnused != nil {
		cancelUnused()
	}
}

// notifySubscribers notifies each subscriber of the changedLists and updatedURIs that it has subscribed to.
func (set *subscriberSet) notifySubscribers(changedLists mcp.SubscriptionFilter, updatedURIs []string) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for _, receiver := range set.byKey {
		if changedLists.ToolsListChanged && receiver.filter.ToolsListChanged {
			receiver.notify(mcp.MethodNotificationToolsListChanged, nil)
		}
		if changedLists.PromptsListChanged && receiver.filter.PromptsListChanged {
			receiver.notify(mcp.MethodNotificationPromptsListChanged, nil)
		}
		if changedLists.ResourcesListChanged && receiver.filter.ResourcesListChanged {
			receiver.notify(mcp.MethodNotificationResourcesListChanged, nil)
		}
		for _, uri := range updatedURIs {
			if receiver.unsubscribeByURI[uri] != nil {
				receiver.notify(mcp.MethodNotificationResourceUpdated, map[string]any{"uri": uri})
			}
		}
	}
}
