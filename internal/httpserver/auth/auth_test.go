package auth

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"skillmcp/internal/config"
)

func TestStaticTokenSelectsIdentity(t *testing.T) {
	withTokens := &config.Server{Tokens: []config.NamedToken{{Name: "ci", Hash: sha256.Sum256([]byte("secret")), Groups: []string{"ops"}}}}
	for _, test := range []struct {
		name                               string
		server                             *config.Server
		defaultToken, token, expectedNames string
	}{
		{"named token", withTokens, "", "secret", "token:ci group:ops"},
		{"unknown token", withTokens, "", "other", ""},
		{"JWT without OAuth", withTokens, "", "a.b.c", ""},
		{"default token", &config.Server{}, "fallback", "fallback", "token:default"},
		{"default token with named tokens", withTokens, "fallback", "fallback", ""},
		{"default token with OAuth", &config.Server{OAuth: &config.OAuth{}}, "fallback", "fallback", ""},
		{"empty default token", &config.Server{}, "", "", ""},
	} {
		checker := Checker{DefaultToken: test.defaultToken}
		identity, err := checker.AuthenticateToken(t.Context(), test.server, test.token)
		if strings.Join(identity.Names, " ") != test.expectedNames || errors.Is(err, ErrInvalidToken) != (test.expectedNames == "") {
			t.Errorf("%s: got %q, %v; expected %q", test.name, identity.Names, err, test.expectedNames)
		}
	}
}

// signJWT returns a JWT with claims, signed with key.
func signJWT(t *testing.T, key ed25519.PrivateKey, claims claimSet) string {
	t.Helper()
	payload, err := json.Marshal(claims)
	if err != nil {
		t.Fatal(err)
	}
	encoding := base64.RawURLEncoding
	signed := encoding.EncodeToString([]byte(`{"alg":"EdDSA"}`)) + "." + encoding.EncodeToString(payload)
	return signed + "." + encoding.EncodeToString(ed25519.Sign(key, []byte(signed)))
}

func TestJWTRequiresValidSignatureAndClaims(t *testing.T) {
	publicKey, key, _ := ed25519.GenerateKey(nil)
	_, otherKey, _ := ed25519.GenerateKey(nil)
	mux := http.NewServeMux()
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","x":%q}]}`, base64.RawURLEncoding.EncodeToString(publicKey))
	})
	mockIssuer := httptest.NewServer(mux)
	defer mockIssuer.Close()
	expiry := time.Now().Add(time.Hour).Unix()
	for _, test := range []struct {
		name, jwksPath string
		key            ed25519.PrivateKey
		overrides      claimSet
		expected       error
	}{
		{"valid", "/keys", key, nil, nil},
		{"scope in scp", "/keys", key, claimSet{"scope": nil, "scp": []string{"skills"}}, nil},
		{"missing scope", "/keys", key, claimSet{"scope": "skills-other"}, ErrInsufficientScope},
		{"other key", "/keys", otherKey, nil, ErrInvalidToken},
		{"other issuer", "/keys", key, claimSet{"iss": "https://other.example"}, ErrInvalidToken},
		{"other audience", "/keys", key, claimSet{"aud": "other"}, ErrInvalidToken},
		{"expired", "/keys", key, claimSet{"exp": 1}, ErrInvalidToken},
		{"no subject", "/keys", key, claimSet{"sub": ""}, ErrInvalidToken},
		{"unreadable groups", "/keys", key, claimSet{"groups": 7}, ErrInvalidToken},
		{"key set not found", "/missing", key, nil, ErrIssuerUnavailable},
	} {
		server := &config.Server{
			OAuth: &config.OAuth{
				Issuer: mockIssuer.URL, JWKSURL: mockIssuer.URL + test.jwksPath,
				Audience: "mcp", Scopes: []string{"skills"}, GroupsClaim: "groups",
			},
			Rules: []config.CallerRules{{For: []string{config.GroupKind + "ops"}}},
		}
		claims := claimSet{"iss": mockIssuer.URL, "aud": "mcp", "sub": "ann", "exp": expiry, "scope": "openid skills"}
		maps.Copy(claims, test.overrides)
		identity, err := new(Checker).AuthenticateToken(t.Context(), server, signJWT(t, test.key, claims))
		if !errors.Is(err, test.expected) {
			t.Errorf("%s: error = %v, expected %v", test.name, err, test.expected)
		}
		if err == nil && (strings.Join(identity.Names, " ") != "user:ann" || identity.Expires.Unix() != expiry) {
			t.Errorf("%s: identity = %+v", test.name, identity)
		}
	}
}
