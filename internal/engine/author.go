package engine

import (
	"sync"

	"skillmcp/internal/search"
)

// authorGroupKey is the key of the view that [View.IncludeUserOnlySkills] returns. No rule group has this key.
const authorGroupKey = "author"

// IncludeUserOnlySkills returns a view whose ModelSkills also contains the user-only skills, so that an author's search ranks
// all skills. Use the result only for that search. v must have no caller.
func (v *View) IncludeUserOnlySkills() *View {
	if len(v.ModelSkills) == len(v.Entries) {
		return v
	}
	e := v.engine
	getView := v.groupViews.GetOrCreate(authorGroupKey, func() func() *View {
		return sync.OnceValue(func() *View {
			store := e.groupSearchStores.GetOrCreate(authorGroupKey, func() *search.Store { return &search.Store{Cache: e.searchStore.Cache} })
			view := e.newView(v.Snapshot, v.Settings, nil, store)
			view.ModelSkills = view.Entries
			return view
		})
	})
	return getView()
}
