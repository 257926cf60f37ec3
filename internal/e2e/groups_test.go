package e2e

import (
	"fmt"
	"net/http"
	"testing"
)

func TestGroupsClaimFailsClosed(t *testing.T) {
	t.Parallel()
	issuer := newMockIssuer(t)
	overage := object{"_claim_names": object{"groups": "src1"}, "_claim_sources": object{"src1": object{"endpoint": issuer.URL}}}
	for _, namesGroup := range []bool{true, false} {
		e := newTestEnv(t, files{"x.md": "X", "pay.md": "P"})
		selector := map[bool]string{true: "group:contractors", false: "user:other"}[namesGroup]
		server := e.startSharedServer(fmt.Sprintf("url: %s\noauth: {issuer: %s}\nrules: [{deny: pay, for: [%q]}]", oauthResource,
			issuer.URL, selector))
		listSkills := func(claims object) string {
			return e.newClient(server.cloneWithToken(issuer.signToken(claims)), modern, "test").listNames("prompts/list")
		}
		assertEqual(t, listSkills(object{"groups": []string{"staff"}}), "pay x")
		for _, groups := range []any{
			"contractors", []string{"/contractors"}, []string{"/org/contractors"}, object{"contractors": object{"1": "example.com"}},
		} {
			assertEqual(t, listSkills(object{"groups": groups}) == "x", namesGroup)
		}
		for _, claims := range []object{{"hasgroups": true}, overage, {"groups": []object{{"name": "contractors"}}}} {
			if !namesGroup {
				assertEqual(t, listSkills(claims), "pay x")
				continue
			}
			response := server.cloneWithToken(issuer.signToken(claims)).sendPing()
			assertEqual(t, response.status, http.StatusUnauthorized)
			assertContains(t, response.body, `a rule names a group, and the claim "groups" cannot be read`)
		}
	}
}
