// Package sink delivers a source's records to a webhook or a broker, in order and at least once. Each sub-package is a transport.
package sink

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// Record is one message.
type Record struct {
	// ID names the delivery, not what is delivered, so that a receiver that drops repeats keeps an event that comes
	// back after its retraction. The loop sets it, and keeps it while it retries.
	ID string
	// Key is equal for the records whose order matters.
	Key string
	// Type says what the record does, and Subject, in words parted by dots, what it is about.
	Type, Subject string
	// Body is JSON.
	Body []byte
	// Cursor resumes after the record.
	Cursor string
}

// Batch is a source's next records, which may be none.
type Batch struct {
	Records []Record
	// Cursor resumes after the batch.
	Cursor string
	// Block is the block through which all has then been sent.
	Block int64
}

// ErrDrained says that a source will have no more.
var ErrDrained = errors.New("the source has ended")

// Source is where records come from. Open and Next may be called again after an error.
type Source interface {
	// Open moves to a cursor or, given none, to where a new sink begins. It returns the cursor of that place.
	Open(ctx context.Context, cursor string) (string, error)
	// Next waits for a batch. Its errors are Failures, and ErrDrained.
	Next(ctx context.Context) (Batch, error)
	Close()
}

// Dial opens a connection, which lasts until the context ends. The TLS settings are nil if the spec has none.
type Dial func(context.Context, *v1alpha1.Sink, *tls.Config) (Sender, error)

// Sender is a connection. It is given up after an error, of which only a Failure's words are shown.
type Sender interface {
	// Send sends as many of the first records as it likes, and returns how many in a row have been acknowledged.
	Send(ctx context.Context, records []Record) (int, error)
}

func tlsConfig(spec *v1alpha1.SinkTLS) (config *tls.Config, err error) {
	if spec == nil {
		return nil, nil
	}
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if spec.CA != nil {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(spec.CA)
	}
	if spec.Cert != "" {
		config.Certificates = make([]tls.Certificate, 1)
		config.Certificates[0], err = tls.X509KeyPair([]byte(spec.Cert), []byte(spec.Key))
	}
	return config, err
}

// Dialer opens sockets that close when its context ends, which frees a client that is stuck in a write.
type Dialer struct{ Context context.Context }

// Dial is as net.Dial.
func (d Dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(d.Context, network, address)
	if err == nil {
		context.AfterFunc(d.Context, func() { _ = conn.Close() })
	}
	return conn, err
}

// MaxInFlight is the most records that a Window lets through at once.
const MaxInFlight = 2048

// Window picks the records that a broker is sent without waiting in between.
type Window struct {
	// MaxBytes is the broker's limit on a message, or 0 if it does not tell.
	MaxBytes int
	size     int
}

// Take picks records of one type: had a broker stored a retraction and failed its add, a retry would leave the add last.
// It stops short of one that is too large, so that none overtakes it. It takes one at first and then doubles, or every
// retry of a record that the broker refuses would repeat all those around it.
func (w *Window) Take(records []Record) ([]Record, error) {
	const envelope = 192 // the names of the headers, and a broker's framing
	count := min(len(records), w.size+1)
	w.size = min(w.size+count, MaxInFlight-1)
	for i, r := range records[:count] {
		switch size := len(r.Body) + len(r.Key) + len(r.ID) + envelope; {
		case r.Type != records[0].Type:
			return records[:i], nil
		case w.MaxBytes == 0 || size <= w.MaxBytes:
		case i > 0:
			return records[:i], nil
		default:
			return nil, Failf(TooLarge, "a message of %s takes %d bytes, and the broker's limit is %d: raise it", r.Subject, size, w.MaxBytes)
		}
	}
	return records[:count], nil
}
