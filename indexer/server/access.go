package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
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

// withheld stands for a message to a caller without the token.
const withheld = "(shown only with the API's token)"

// statusFor leaves the free text out of a status unless the caller has the token. It may name the database's user, the
// pod's address, users' roles and views, or quote the spec. The rest says no more than the metrics do.
func statusFor(source *Source, r *http.Request, status v1alpha1.ChainIndexerStatus) v1alpha1.ChainIndexerStatus {
	if checkToken(source, r.Header.Get("Authorization")) == nil {
		return status
	}
	status = *status.DeepCopy()
	withhold := func(text *string) {
		if *text != "" {
			*text = withheld
		}
	}
	for i := range status.Conditions {
		withhold(&status.Conditions[i].Message)
	}
	for i := range status.Endpoints {
		withhold(&status.Endpoints[i].Message)
	}
	for i := range status.Sinks {
		withhold(&status.Sinks[i].Message)
	}
	for i := range status.Requests {
		withhold(&status.Requests[i].Outcome)
	}
	return status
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
