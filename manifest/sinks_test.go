package manifest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSinksAndTokensThatCannotWorkAreRefusedUnquoted(t *testing.T) {
	const ref, nats = "{secretKeyRef: {name: given, key: value}}", "nats: {url: 'nats://a', subject: a"
	sink := func(fields string) string { return "sinks: [{name: s, " + fields + "}]" }
	for _, c := range []struct{ field, value, refusal string }{
		{"api: {tokenFrom: " + ref + "}", "\n", "the value is empty"},
		{"api: {tokenFrom: " + ref + "}", secret + "\nmore", "printable ASCII without spaces"},
		{sink("webhook: {url: 'https://a', secretFrom: " + ref + "}"), "", "the value is empty"},
		{sink("webhook: {url: 'https://a', secretFrom: " + ref + "}"), "whsec_" + secret + "AA", "at least 24 bytes in base64"},
		{sink("rabbitmq: {exchange: e, urlFrom: " + ref + "}"), "http://a/" + secret, "must be a valid amqp:// or amqps:// URL"},
		{sink("tls: {}, rabbitmq: {exchange: e, urlFrom: " + ref + "}"), "amqp://a/" + secret, "has tls, so its URL must start with amqps://"},
		{sink("nats: {subject: a, urlFrom: " + ref + "}"), "nats://a,%" + secret, "must be a valid nats:// or tls:// URL"},
		{sink(nats + ", credentialsFrom: " + ref + "}"), secret, "not a .creds file"},
		{sink(nats + "}, tls: {caFrom: " + ref + "}"), secret, "no PEM certificate"},
		{sink(nats + "}, tls: {certFrom: " + ref + ", keyFrom: " + ref + "}"), secret, "not a PEM key and its certificate"},
	} {
		_, err := load(fmt.Sprintf("%s  %s\n---\n{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: {value: %q}}", minimal, c.field, c.value))
		if assert.ErrorContains(t, err, c.refusal) {
			assert.NotContains(t, err.Error(), secret)
		}
	}
}
