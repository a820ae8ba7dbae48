package chain

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFilterMatches(t *testing.T) {
	l := &Log{Address: Address{2}, TopicCount: 2, Topic: [MaxTopics]Hash{{1}, {2}}}
	for name, test := range map[string]struct {
		filter Filter
		want   bool
	}{
		"anything":                   {Filter{}, true},
		"its address":                {Filter{Addresses: []Address{{2}}}, true},
		"its address among others":   {Filter{Addresses: Sorted([]Address{{3}, {1}, {2}})}, true},
		"other addresses":            {Filter{Addresses: []Address{{1}, {3}}}, false},
		"its second topic":           {Filter{Topics: [MaxTopics][]Hash{1: {{2}, {5}}}}, true},
		"its topic at another place": {Filter{Topics: [MaxTopics][]Hash{{{2}}}}, false},
		"zeros where it has none":    {Filter{Topics: [MaxTopics][]Hash{2: {{}}}}, false},
	} {
		assert.Equal(t, test.want, test.filter.Matches(l), name)
	}
}

func TestSortedDropsRepeats(t *testing.T) {
	assert.Equal(t, []Hash{{1}, {2}}, Sorted([]Hash{{2}, {1}, {2}}))
}

func TestLogOrders(t *testing.T) {
	ascends := func(compare func(a, b *Log) int, logs ...Log) {
		for i := range logs {
			for j := range logs {
				assert.Equal(t, cmp.Compare(i, j), compare(&logs[i], &logs[j]), "logs %d and %d", i, j)
			}
		}
	}
	ascends((*Log).ComparePosition, Log{}, Log{Index: 1 << 32}, Log{TxIndex: 1}, Log{BlockNumber: 1})
	ascends((*Log).CompareContent, Log{}, Log{TxHash: Hash{1}}, Log{Data: []byte{0}}, Log{TopicCount: 1}, Log{Address: Address{1}})
}
