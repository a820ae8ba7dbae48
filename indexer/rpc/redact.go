package rpc

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	maxMessage = 240
	// Shorter parts, such as "v2" or "eth", hide nothing and would blot out ordinary words.
	shortestSecret = 4
)

// newRedactor returns a function that makes a provider's message fit to show. Providers do echo keys.
func newRedactor(addresses []*url.URL, headers http.Header) func(string) string {
	var secrets []string
	for _, u := range addresses {
		secrets = append(secrets, urlSecrets(u)...)
	}
	for _, values := range headers {
		for _, value := range values {
			secrets = append(append(secrets, value), valuesIn(value)...)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	patterns := []string{`(?i)(?:http|ws)s?://\S+`}
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			patterns = append(patterns, regexp.QuoteMeta(strings.ToValidUTF8(secret, "\uFFFD")))
		}
	}
	pattern := regexp.MustCompile(strings.Join(patterns, "|"))
	return func(message string) string {
		return fmt.Sprintf("%.*s", maxMessage, pattern.ReplaceAllLiteralString(message, "***"))
	}
}

func urlSecrets(u *url.URL) []string {
	password, _ := u.User.Password()
	secrets := []string{u.Host, u.Hostname(), u.User.String(), u.User.Username(), password}
	if u.User != nil {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	if subdomain, domain, _ := strings.Cut(u.Hostname(), "."); strings.Contains(domain, ".") {
		secrets = append(secrets, subdomain)
	}
	for _, part := range []string{u.Path, u.EscapedPath(), u.RawQuery} {
		secrets = append(append(secrets, part), valuesIn(part)...)
	}
	for _, values := range u.Query() {
		secrets = append(secrets, values...)
	}
	return secrets
}

// valuesIn splits a path, a query or a header into its items, and the values of those that are name=value.
func valuesIn(text string) (values []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("/,;& ", r) }) {
		_, value, _ := strings.Cut(item, "=")
		values = append(values, item, value)
	}
	return values
}
