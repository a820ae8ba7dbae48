package rpc

import (
	"math/bits"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// ParseLogs decodes the result of eth_getLogs, without the logs marked as removed.
func ParseLogs(text []byte) ([]chain.Log, error) { return parse(text, (*decoder).logs) }

const errTwice = formatError("an object has the same list twice")

func (d *decoder) logs(out *[]chain.Log) error {
	if len(*out) > 0 {
		return errTwice
	}
	return d.array(func() error {
		n := len(*out)
		if n == cap(*out) {
			*out = slices.Grow(*out, n) // append's smaller steps would copy each log five times
		}
		*out = append(*out, chain.Log{})
		removed, err := d.log(&(*out)[n])
		if removed {
			*out = (*out)[:n]
		}
		return err
	})
}

// required names the fields that an object must have. The i-th is ticked off as bit i.
type required struct {
	object string
	fields []string
}

// after returns the error of reading the object, or else names the first field that was not seen.
func (r *required) after(err error, seen uint) error {
	if first := bits.TrailingZeros(^seen); err == nil && first < len(r.fields) {
		return formatError(r.object + " lacks " + r.fields[first])
	}
	return err
}

var logFields = required{"a log", []string{
	"address", "topics", "data", "blockNumber", "blockHash", "transactionHash", "transactionIndex", "logIndex",
}}

func (d *decoder) log(l *chain.Log) (removed bool, err error) {
	var seen uint
	err = d.fields(func(key []byte) (err error) {
		switch string(key) {
		case "address":
			seen, err = seen|1<<0, d.repeated(l.Address[:], &d.address)
		case "topics":
			seen, err = seen|1<<1, d.topics(l)
		case "data":
			seen, err = seen|1<<2, d.bytes(&l.Data)
		case "blockNumber":
			seen, err = seen|1<<3, d.quantity(&l.BlockNumber)
		case "blockHash":
			seen, err = seen|1<<4, d.repeated(l.BlockHash[:], &d.blockHash)
		case "transactionHash":
			seen, err = seen|1<<5, d.fixed(l.TxHash[:])
		case "transactionIndex":
			seen, err = seen|1<<6, d.index(&l.TxIndex)
		case "logIndex":
			seen, err = seen|1<<7, d.quantity(&l.Index)
		case "blockTimestamp":
			err = d.quantity(&l.BlockTime)
		case "removed":
			var value []byte
			value, err = d.raw()
			if removed = string(value) == "true"; err == nil && !removed && string(value) != "false" {
				err = formatError(`a log's "removed" is neither true nor false`)
			}
		default:
			err = d.skip()
		}
		return err
	})
	if removed {
		return true, err
	}
	return false, logFields.after(err, seen)
}

func (d *decoder) topics(l *chain.Log) error {
	if l.TopicCount > 0 {
		return errTwice
	}
	return d.array(func() error {
		if l.TopicCount == chain.MaxTopics {
			return formatError("a log has more than four topics")
		}
		topic := l.Topic[l.TopicCount][:]
		if l.TopicCount++; l.TopicCount == 1 {
			return d.repeated(topic, &d.topic0)
		}
		return d.fixed(topic)
	})
}
