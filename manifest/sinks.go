package manifest

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/nats-io/nkeys"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// minSigningKey is the fewest bytes that Standard Webhooks allows.
const minSigningKey = 24

func (r *references) sink(path *field.Path, sink *v1alpha1.Sink) {
	if t := sink.TLS; t != nil {
		r.secret(path.Child("tls", "caFrom"), t.CAFrom, setCA(&t.CA))
		r.secret(path.Child("tls", "certFrom"), t.CertFrom, setText(&t.Cert))
		r.secret(path.Child("tls", "keyFrom"), t.KeyFrom, func(value string) error {
			t.Key = value
			if _, err := tls.X509KeyPair([]byte(t.Cert), []byte(t.Key)); err != nil {
				return errors.New("the value and that of certFrom are not a PEM key and its certificate")
			}
			return nil
		})
	}
	if w := sink.Webhook; w != nil {
		r.secret(path.Child("webhook", "urlFrom"), w.URLFrom, setText(&w.URL))
		r.secret(path.Child("webhook", "secretFrom"), w.SecretFrom, setSigningKeys(&w.Keys))
		r.secret(path.Child("webhook", "headersFrom"), w.HeadersFrom, setHeaders(&w.Headers))
	}
	if k := sink.Kafka; k != nil && k.SASL != nil {
		r.secret(path.Child("kafka", "sasl", "usernameFrom"), k.SASL.UsernameFrom, setText(&k.SASL.Username))
		r.secret(path.Child("kafka", "sasl", "passwordFrom"), k.SASL.PasswordFrom, func(value string) error {
			if k.SASL.Password = strings.TrimRight(value, "\r\n"); k.SASL.Password == "" {
				return errEmpty
			}
			return nil
		})
	}
	if q := sink.RabbitMQ; q != nil {
		r.secret(path.Child("rabbitmq", "urlFrom"), q.URLFrom, setText(&q.URL))
	}
	if n := sink.NATS; n != nil {
		r.secret(path.Child("nats", "urlFrom"), n.URLFrom, setText(&n.URL))
		r.secret(path.Child("nats", "credentialsFrom"), n.CredentialsFrom, func(value string) error {
			n.Credentials = strings.TrimSpace(value) + "\n"
			if _, err := nkeys.ParseDecoratedUserNKey([]byte(n.Credentials)); err != nil {
				return errors.New("the value is not a .creds file, with a user's JWT and seed")
			}
			return nil
		})
	}
}

func setSigningKeys(keys *[][]byte) func(string) error {
	return func(text string) error {
		for secret := range strings.FieldsSeq(text) {
			key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
			if err != nil || len(key) < minSigningKey {
				return fmt.Errorf("a signing secret is whsec_ and at least %d bytes in base64: make one with echo whsec_$(openssl rand -base64 32)", minSigningKey)
			}
			*keys = append(*keys, key)
		}
		if len(*keys) == 0 {
			return errEmpty
		}
		return nil
	}
}

func checkSinkURL(sink *v1alpha1.Sink) error {
	var urls []string
	var plain, secure string
	switch {
	case sink.Webhook != nil:
		urls, plain, secure = []string{sink.Webhook.URL}, "http", "https"
	case sink.RabbitMQ != nil:
		urls, plain, secure = []string{sink.RabbitMQ.URL}, "amqp", "amqps"
	case sink.NATS != nil:
		urls, plain, secure = strings.Split(strings.ReplaceAll(sink.NATS.URL, ", ", ","), ","), "nats", "tls"
	}
	for _, text := range urls {
		if !isURL(text, plain, secure) {
			return fmt.Errorf("the URL of sink %q must be a valid %s:// or %s:// URL", sink.Name, plain, secure)
		}
		// NATS turns to TLS under either scheme. The others would send in the clear.
		if u, _ := url.Parse(text); sink.TLS != nil && sink.NATS == nil && u.Scheme == plain {
			return fmt.Errorf("sink %q has tls, so its URL must start with %s://", sink.Name, secure)
		}
	}
	return nil
}
