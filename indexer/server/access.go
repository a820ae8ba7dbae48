package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

var (
	errToken = refusal{http.StatusUnauthorized, "this needs the header `Authorization: Bearer TOKEN`, with the token of spec.api"}
	errHost  = refusal{http.StatusForbidden, "without a token, the Host must be localhost or an IP address: set spec.api.tokenFrom to use another"}
	errSite  = refusal{http.StatusForbidden, "without a token, requests from other web sites are refused"}
)

func token(source *Source) string { return source.Resource.Spec.API.Token }

// checkToken compares digests, so that its time tells nothing of the token, not even its length.
func checkToken(source *Source, authorization string) error {
	if token(source) == "" {
		return nil
	}
	scheme, given, _ := strings.Cut(authorization, " ")
	want, got := sha256.Sum256([]byte(strings.TrimSpace(token(source)))), sha256.Sum256([]byte(strings.TrimSpace(given)))
	if subtle.ConstantTimeCompare(want[:], got[:]) != 1 || given == "" || !strings.EqualFold(scheme, "Bearer") {
		return errToken
	}
	return nil
}

// checkSite keeps other web sites from an indexer that has no token. A browser lets them open a WebSocket to any
// address, and read any answer from a name of their own that they have pointed at this machine.
func checkSite(source *Source, r *http.Request) error {
	if token(source) != "" {
		return nil
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if site, err := url.Parse(origin); err != nil || !strings.EqualFold(site.Host, r.Host) {
			return errSite
		}
	}
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && local.IP.IsLoopback() {
		host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		if _, err := netip.ParseAddr(host); err != nil && !strings.HasSuffix("."+host, ".localhost") {
			return errHost
		}
	}
	return nil
}
