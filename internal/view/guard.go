package view

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// policy lets the page load its own files and nothing else, and keeps it out of other pages' frames.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'self'; form-action 'none'; frame-ancestors 'none'"

// guard passes on only the owner's requests. The page's own address has the token in its query, and all that the page
// asks for has it as the first folder. A cookie would also go to every other port of the machine.
func guard(token string, next http.Handler) http.Handler {
	below := http.StripPrefix("/"+token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		shown, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		handler := below
		if r.URL.Path == "/" {
			shown, handler = r.URL.Query().Get("token"), next
		}
		// Any port will do, since a tunnel has its own. Another name could be a stranger's that leads here.
		host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
		switch {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, strings.ToLower(host)):
			http.Error(w, "tomogl view answers only at 127.0.0.1 or localhost", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "tomogl view answers only its own page", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(shown), []byte(token)) != 1:
			http.Error(w, "open the whole address that tomogl view printed, with its token", http.StatusForbidden)
		default:
			handler.ServeHTTP(w, r)
		}
	})
}
